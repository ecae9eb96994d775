#include "Cli/Rig.h"

#include "Cli/Terminal.h"
#include "library/Factory.h"

#include <algorithm>
#include <cmath>

namespace tactus::cli {
namespace {

formats::ModelFiles readModel(const std::string& name) {
    if (!name.starts_with(factoryPrefix))
        return formats::readModelFiles(pathOf(name));
    std::string known;
    for (const auto& model : library::factoryModels()) {
        const auto id = std::string(factoryPrefix).append(model.id);
        if (id == name)
            return model.files();
        known += " " + id;
    }
    throw ModelError("there is no such model; the built-in ones are" + known);
}

std::string rangeOf(const stream::ParameterInfo& info) {
    if (info.choices.empty())
        return number(info.min) + " to " + number(info.max) + (info.unit.empty() ? "" : " ") + std::string(info.unit);
    std::string choices;
    for (const auto choice : info.choices)
        choices.append(choices.empty() ? "" : ", ").append(choice);
    return choices;
}

float parseParameter(const stream::ParameterInfo& info, const std::string& text) {
    if (const auto choice = std::ranges::find(info.choices, lowerCase(text)); choice != info.choices.end())
        return static_cast<float>(choice - info.choices.begin());
    const auto value = parseNumber(text);
    if (!value || *value < info.min || *value > info.max || (!info.choices.empty() && *value != std::floor(*value)))
        throw UsageError(std::string(info.id) + " takes " + rangeOf(info) + ", not '" + text + "'");
    return static_cast<float>(*value);
}

} // namespace

Rig::Rig(const ModelChoice& choice) {
    std::vector<std::pair<std::string, std::string>> knobAssignments;
    for (const auto& assignment : choice.assignments) {
        const auto equals = assignment.rfind('=');
        if (equals == std::string::npos)
            throw UsageError("--set takes NAME=VALUE, not '" + assignment + "'");
        const auto name = assignment.substr(0, equals), text = assignment.substr(equals + 1);
        const auto parameter = stream::findParameter(name);
        if (parameter && !stream::knobIndexOf(*parameter))
            parameterValues[*parameter] = parseParameter(stream::infoOf(*parameter), text);
        else
            knobAssignments.emplace_back(name, text);
    }

    auto options = choice.load;
    if (parameterValues.contains(stream::Parameter::Size))
        options.size = parameterValues[stream::Parameter::Size];
    model = library::analyseModel(readModel(choice.file), options);

    for (const auto& knob : model.playable.knobs)
        knobValues.push_back(knob.defaultValue);
    for (const auto& [name, text] : knobAssignments)
        setKnob(name, text);
}

void Rig::setKnob(const std::string& name, const std::string& text) {
    const auto& knobs = model.playable.knobs;
    if (const auto parameter = stream::findParameter(name)) {
        const auto index = static_cast<size_t>(*stream::knobIndexOf(*parameter));
        if (index < knobs.size()) {
            knobValues[index] = knobs[index].valueAt(parseParameter(stream::infoOf(*parameter), text));
            return;
        }
    }

    auto knob = std::ranges::find(knobs, name, &stream::Knob::id);
    if (knob == knobs.end())
        knob = std::ranges::find(knobs, lowerCase(name), [](const auto& each) { return lowerCase(each.name); });
    if (knob == knobs.end()) {
        std::string known;
        for (const auto& each : knobs)
            known += " " + each.id;
        throw UsageError("there is no parameter or knob called '" + name +
                         "'; the model's knobs are:" + (known.empty() ? " none" : known));
    }
    const auto value = parseNumber(text);
    if (!value)
        throw UsageError(name + " takes a number, not '" + text + "'");
    // A file that states no range gets 0 to 1, so a value beyond it may well be right.
    if (const auto position = knob->positionOf(*value); position < 0 || position > 1)
        complain("warning: " + name + " is set beyond its range, " + number(knob->min) + " to " + number(knob->max));
    knobValues[knob - knobs.begin()] = *value;
}

void Rig::prepare(stream::Engine& engine, stream::Setup setup) const {
    setup.chunkSamples = stream::chunkSamplesFor(model.playable, setup.format.sampleRate);
    engine.setWorkerMode(stream::WorkerMode::Off);
    for (const auto& [parameter, value] : parameterValues)
        engine.set(parameter, value);
    for (size_t index = 0; index < knobValues.size(); ++index)
        engine.setKnobPosition(static_cast<int>(index), model.playable.knobs[index].positionOf(knobValues[index]));
    engine.setModel(model.playable);
    engine.setImpulseResponse(impulseResponse);
    engine.prepare(setup);
}

std::string describeParameters() {
    std::string lines;
    for (const auto& info : stream::parameters) {
        if (stream::knobIndexOf(info.parameter))
            continue;
        const auto initial = info.choices.empty() ? number(info.defaultValue)
                                                  : std::string(info.choices[static_cast<size_t>(info.defaultValue)]);
        lines += "  " + padded(std::string(info.id), 18) + rangeOf(info) + " (default " + initial + ")\n";
    }
    return lines;
}

std::vector<float> testNoise(size_t samples) {
    std::minstd_rand random;
    std::vector<float> noise(samples);
    for (auto& sample : noise)
        sample = static_cast<float>(0.5 * static_cast<double>(random()) / std::minstd_rand::max() - 0.25);
    return noise;
}

void pointToChannels(std::vector<float*>& channels, float* planar, size_t stride, size_t offset) {
    for (size_t channel = 0; channel < channels.size(); ++channel)
        channels[channel] = planar + channel * stride + offset;
}

} // namespace tactus::cli
