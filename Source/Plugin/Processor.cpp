#include "Plugin/Processor.h"

#include "Editor/Editor.h"
#include "Plugin/HostParameter.h"
#include "library/Factory.h"

namespace tactus::plugin {

Processor::Processor()
    : AudioProcessor(BusesProperties()
                         .withInput("Input", juce::AudioChannelSet::stereo())
                         .withOutput("Output", juce::AudioChannelSet::stereo())),
      ownRig([link = announcer] { announceLater(link); }) {
    for (const stream::ParameterInfo& info : stream::parameters)
        addParameter(new HostParameter(ownRig, info, wrapperType == wrapperType_LV2));
    const Status status = ownRig.status();
    const std::lock_guard lock(announcer->mutex);
    announcedModel = status.model ? status.model->source : nullptr;
    announcedEdits = status.edits;
    announcer->processor = this;
}

Processor::~Processor() {
    const std::lock_guard lock(announcer->mutex);
    announcer->processor = nullptr;
}

juce::RangedAudioParameter& Processor::parameter(stream::Parameter which) const {
    return *static_cast<HostParameter*>(getParameters()[static_cast<int>(which)]);
}

bool Processor::isBusesLayoutSupported(const BusesLayout& layout) const {
    // Some VST3 hosts, JUCE's among them, read the latency after giving the rate and the layout, but before they
    // activate the plugin. This is the only call that comes in between.
    if (wrapperType == wrapperType_VST3 && !active) {
        ownRig.expectRate(getSampleRate());
        announce(announcer);
    }
    const auto mono = juce::AudioChannelSet::mono(), stereo = juce::AudioChannelSet::stereo();
    const auto input = layout.getMainInputChannelSet(), output = layout.getMainOutputChannelSet();
    return (input == mono && output == mono) || ((input == mono || input == stereo) && output == stereo);
}

void Processor::prepareToPlay(double sampleRate, int blockSamples) {
    active = true;
    ownRig.prepare({.format = {sampleRate, getMainBusNumInputChannels(), getMainBusNumOutputChannels()},
                    .blockSamples = std::max(blockSamples, 1)});
    announce(announcer);
}

void Processor::processBlock(juce::AudioBuffer<float>& audio, juce::MidiBuffer& /*midi*/) {
    float* const* channels = audio.getArrayOfWritePointers();
    // What an output without an input holds is undefined, and would be heard if the rig cannot play.
    for (int channel = std::max(getTotalNumInputChannels(), 1); channel < audio.getNumChannels(); ++channel)
        std::copy_n(channels[0], audio.getNumSamples(), channels[channel]);
    if (isNonRealtime())
        ownRig.processOffline(channels, audio.getNumChannels(), audio.getNumSamples());
    else
        ownRig.process(channels, audio.getNumChannels(), audio.getNumSamples());
}

const juce::String Processor::getProgramName(int index) {
    const auto models = library::factoryModels();
    return index >= 0 && index < std::ssize(models) ? displayText(models[index].title) : "Loaded file";
}

void Processor::getStateInformation(juce::MemoryBlock& destination) {
    const std::string bytes = ownRig.save();
    destination.replaceAll(bytes.data(), bytes.size());
}

void Processor::setStateInformation(const void* data, int sizeBytes) {
    ownRig.restore({static_cast<const char*>(data), static_cast<size_t>(std::max(sizeBytes, 0))});
    announce(announcer);
}

juce::AudioProcessorEditor* Processor::createEditor() {
    return editor::createEditor(*this).release();
}

void Processor::announce(const std::shared_ptr<Announcer>& announcer) {
    // Another thread may be announcing to a host that is waiting for this one, so do not wait for ever.
    const std::unique_lock lock(announcer->mutex, std::chrono::milliseconds(500));
    if (!lock)
        announceLater(announcer);
    else if (announcer->processor != nullptr)
        announcer->processor->announceChanges();
}

void Processor::announceLater(const std::shared_ptr<Announcer>& announcer) {
    juce::MessageManager::callAsync([announcer] { announce(announcer); });
}

void Processor::announceChanges() {
    const Status status = ownRig.status();
    setLatencySamples(status.latency.totalSamples()); // tells the host only of a new value

    const auto moved = ownRig.takeMovedParameters();
    for (juce::AudioProcessorParameter* each : getParameters())
        if (moved[each->getParameterIndex()])
            each->sendValueChangedMessageToListeners(each->getValue());

    const auto model = status.model ? status.model->source : nullptr;
    const int program = ownRig.program();
    ChangeDetails changes;
    changes.parameterInfoChanged = std::exchange(announcedModel, model) != model;
    changes.programChanged = std::exchange(announcedProgram, program) != program;
    changes.nonParameterStateChanged = std::exchange(announcedEdits, status.edits) != status.edits;
    if (changes.parameterInfoChanged || changes.programChanged || changes.nonParameterStateChanged)
        updateHostDisplay(changes);
}

} // namespace tactus::plugin

juce::AudioProcessor* JUCE_CALLTYPE createPluginFilter() {
    return new tactus::plugin::Processor;
}
