#pragma once

#include "Plugin/Rig.h"

#include <juce_audio_processors/juce_audio_processors.h>

namespace tactus::plugin {

/// Presents a Rig to the host. The host hears of a change once, and never on the audio thread: within
/// `prepareToPlay` and `setStateInformation`, else on the message thread.
class Processor final : public juce::AudioProcessor {
public:
    Processor();
    ~Processor() override;

    Rig& rig() noexcept { return ownRig; }
    juce::RangedAudioParameter& parameter(stream::Parameter which) const;

    const juce::String getName() const override { return "Tactus"; }
    bool acceptsMidi() const override { return false; }
    bool producesMidi() const override { return false; }
    double getTailLengthSeconds() const override { return ownRig.tailSeconds(); }
    juce::AudioProcessorParameter* getBypassParameter() const override { return &parameter(stream::Parameter::Bypass); }
    bool isBusesLayoutSupported(const BusesLayout& layout) const override;

    void prepareToPlay(double sampleRate, int blockSamples) override;
    void releaseResources() override { active = false; }
    void reset() override { ownRig.reset(); }
    using AudioProcessor::processBlock;
    void processBlock(juce::AudioBuffer<float>& audio, juce::MidiBuffer& midi) override;

    int getNumPrograms() override { return Rig::programCount(); }
    int getCurrentProgram() override { return ownRig.program(); }
    void setCurrentProgram(int index) override { ownRig.requestProgram(index); }
    const juce::String getProgramName(int index) override;
    void changeProgramName(int /*index*/, const juce::String& /*name*/) override {}

    void getStateInformation(juce::MemoryBlock& destination) override;
    void setStateInformation(const void* data, int sizeBytes) override;

    bool hasEditor() const override { return true; }
    juce::AudioProcessorEditor* createEditor() override;

private:
    /// Outlives the processor in posted messages: on Linux, hosts destroy a plugin off JUCE's message thread.
    struct Announcer {
        std::recursive_timed_mutex mutex; ///< recursive, since a host may answer by preparing again
        Processor* processor = nullptr;
    };

    static void announce(const std::shared_ptr<Announcer>& announcer);
    static void announceLater(const std::shared_ptr<Announcer>& announcer);
    void announceChanges();

    const std::shared_ptr<Announcer> announcer = std::make_shared<Announcer>();
    mutable Rig ownRig; ///< see isBusesLayoutSupported
    std::atomic<bool> active{false};
    std::shared_ptr<const ModelSource> announcedModel;
    int announcedProgram = 0;
    uint64_t announcedEdits = 0;
};

} // namespace tactus::plugin
