#include "formats/nam/Parts.h"

#include <algorithm>
#include <array>

namespace tactus::formats::nam {
namespace {

/// A number of channels in the file, and how many of them, the first, play at the chosen size.
struct Width {
    int64_t full, kept;

    Width operator*(int64_t factor) const { return {full * factor, kept * factor}; }
};

Width unslimmed(int64_t channels) {
    return {channels, channels};
}

/// The places in a layer that the condition can scale and shift, in the order of their weights.
enum Site { ConvPre, ConvPost, MixinPre, MixinPost, ActivationPre, ActivationPost, ResidualPost, SkipPost, SiteCount };
constexpr std::array<const char*, SiteCount> siteKeys{
    "conv_pre_film",       "conv_post_film",       "input_mixin_pre_film", "input_mixin_post_film",
    "activation_pre_film", "activation_post_film", "layer1x1_post_film",   "head1x1_post_film"};

/// The settings of a part that can be switched on, or null if it is off.
const Json* activePart(const Json& config, const std::string& key, bool byDefault = false) {
    static const Json defaults = Json::object();
    const Json* part = findMember(config, key);
    if (!part)
        return byDefault ? &defaults : nullptr;
    return (part->is_object() ? flagAt(*part, "active", true) : toBool(*part, key)) ? part : nullptr;
}

int64_t keptChannels(const Json& config, int64_t channels, double size) {
    const Json* slimmable = findMember(config, "slimmable");
    if (!slimmable || !slimmable->is_object())
        return channels;
    if (member(*slimmable, "method") != "slice_channels_uniform")
        refuseValue(member(*slimmable, "method"), "method", "\"slice_channels_uniform\"");
    auto choose = [&](int64_t count) {
        return std::min(static_cast<int64_t>(size * static_cast<double>(count)), count - 1);
    };
    const Json* settings = findMember(*slimmable, "kwargs");
    if (!settings || !findMember(*settings, "allowed_channels"))
        return choose(channels) + 1;
    const graph::Extents allowed = sizesAt(*settings, "allowed_channels");
    if (std::ranges::adjacent_find(allowed, std::greater_equal<>()) != allowed.end() || allowed.back() != channels)
        throw ModelError("'allowed_channels' must ascend to the full number of channels");
    return allowed[choose(std::ssize(allowed))];
}

struct LayerArray {
    LayerArray(const Json& settings, double size)
        : config(settings), residualMix(activePart(settings, "layer1x1", true)),
          skipMix(activePart(settings, "head1x1")), dilations(sizesAt(settings, "dilations")) {
        channels.full = sizeAt(config, "channels");
        channels.kept = keptChannels(config, channels.full, size);
        bottleneck.full = sizeAt(config, "bottleneck", channels.full);
        bottleneck.kept = std::max<int64_t>(1, bottleneck.full * channels.kept / channels.full);
        skip = skipMix ? unslimmed(sizeAt(*skipMix, "out_channels")) : bottleneck;
        if (!residualMix && bottleneck.full != channels.full)
            throw ModelError("without 'layer1x1', 'bottleneck' must equal 'channels'");
        if ((!residualMix && activePart(config, siteKeys[ResidualPost])) ||
            (!skipMix && activePart(config, siteKeys[SkipPost])))
            throw ModelError("a FiLM follows a 1x1 convolution that is not active");
        if (findMember(config, "kernel_size") && findMember(config, "kernel_sizes"))
            throw ModelError("only one of 'kernel_size' and 'kernel_sizes' may be given");
    }

    /// A setting that is one value for all layers, or a list with one for each.
    const Json& ofLayer(const std::string& key, size_t layer) const {
        const Json& value = member(config, key);
        if (value.is_array() && value.size() != dilations.size())
            throw ModelError("'" + key + "' has " + std::to_string(value.size()) + " entries for " +
                             std::to_string(dilations.size()) + " layers");
        return value.is_array() ? value[layer] : value;
    }

    int64_t taps(size_t layer) const {
        const std::string key = findMember(config, "kernel_sizes") ? "kernel_sizes" : "kernel_size";
        return toInteger(ofLayer(key, layer), key, 1, limits::latencySamples);
    }

    std::string gating(size_t layer) const {
        if (!findMember(config, "gating_mode"))
            return flagAt(config, "gated", false) ? "gated" : "none";
        const Json& mode = ofLayer("gating_mode", layer);
        if (mode != "none" && mode != "gated" && mode != "blended")
            refuseValue(mode, "gating_mode", "none, gated or blended");
        return mode.get<std::string>();
    }

    const Json& gateActivation(size_t layer) const {
        static const Json sigmoid = "Sigmoid";
        const std::string key = "secondary_activation";
        return findMember(config, key) && !ofLayer(key, layer).is_null() ? ofLayer(key, layer) : sigmoid;
    }

    const Json& config;
    const Json *residualMix, *skipMix;
    graph::Extents dilations;
    Width channels{}, bottleneck{}, skip{};
};

class WaveNet {
public:
    WaveNet(CaptureBuilder& builder, Weights& source, Wire input, Wire conditionSignal)
        : b(builder), weights(source), condition(conditionSignal), conditionWidth(unslimmed(b.channels(condition))),
          residual(input), residualWidth(unslimmed(b.channels(input))) {}

    /// Returns the sum of the skips, projected for the `next` array or for the output.
    Wire addArray(const LayerArray& array, const LayerArray* next) {
        requireSize(array.config, "input_size", residualWidth.full);
        requireSize(array.config, "condition_size", conditionWidth.full);
        residual = b.filter(residual, take(residualWidth, array.channels, 1, false));
        residualWidth = array.channels;
        for (size_t i = 0; i < array.dilations.size(); ++i) {
            const Wire skip = b.within("layer " + std::to_string(i), "WaveNet", [&] { return addLayer(array, i); });
            skipSum = skipSum ? b.add(*skipSum, skip) : skip;
        }

        const Json* nested = findMember(array.config, "head");
        const Json& head = nested ? *nested : array.config;
        const std::string sizeKey = nested ? "out_channels" : "head_size";
        if (next)
            requireSize(head, sizeKey, next->skip.full);
        const Filter projection =
            take(array.skip, next ? next->skip : unslimmed(sizeAt(head, sizeKey)),
                 nested ? sizeAt(head, "kernel_size") : 1, flagAt(head, nested ? "bias" : "head_bias"));
        skipSum = b.filter(*skipSum, projection, sizeAt(head, "head_dilation", 1));
        return *skipSum;
    }

    /// The scale is the last weight, which overrides the config's `head_scale`, but it applies before the head.
    Wire finish(Wire x, const Json* head) {
        std::vector<Filter> stages;
        if (head) {
            int64_t in = b.channels(x);
            if (findMember(*head, "in_channels"))
                requireSize(*head, "in_channels", in);
            const graph::Extents taps = sizesAt(*head, "kernel_sizes");
            for (size_t i = 0; i < taps.size(); ++i) {
                const int64_t out = sizeAt(*head, i + 1 < taps.size() ? "channels" : "out_channels");
                stages.push_back(weights.takeFilter(std::exchange(in, out), out, taps[i], true));
            }
        }
        x = b.mul(x, weights.take({}));
        for (const Filter& stage : stages)
            x = b.filter(activate(b, x, member(*head, "activation"), b.channels(x)), stage);
        return x;
    }

private:
    static void requireSize(const Json& config, const std::string& key, int64_t wanted) {
        if (sizeAt(config, key) != wanted)
            refuseValue(member(config, key), key, std::to_string(wanted) + " to fit what it is connected to");
    }

    /// Slimming keeps the leading rows and columns, also of doubled gate and FiLM tensors, as the trainer does.
    Filter take(Width in, Width out, int64_t taps, bool biased, int64_t groups = 1) {
        Filter filter = weights.takeFilter(in.full, out.full, taps, biased, groups);
        if (groups != 1 && (in.kept != in.full || out.kept != out.full))
            throw ModelError("a grouped convolution cannot be slimmed");
        filter.weights = b.slice(b.slice(filter.weights, 0, 0, out.kept), 1, 0, in.kept / groups);
        if (biased)
            filter.bias = b.slice(*filter.bias, 0, 0, out.kept);
        return filter;
    }

    std::optional<Filter> takeMix(const Json* settings, Width in, Width out) {
        if (!settings)
            return std::nullopt;
        return take(in, out, 1, true, sizeAt(*settings, "groups", 1));
    }

    Wire modulate(Wire x, const std::optional<Filter>& film) {
        if (!film)
            return x;
        const int64_t channels = b.channels(x);
        const Wire both = b.filter(condition, *film);
        const Wire product = b.mul(x, b.slice(both, 1, 0, channels));
        return b.channels(both) == channels ? product : b.add(product, b.slice(both, 1, channels, channels));
    }

    Wire activateAndGate(Wire z, const LayerArray& array, size_t layer) {
        const auto [full, kept] = array.bottleneck;
        const Wire plain = b.slice(z, 1, 0, kept);
        const Wire active = activate(b, plain, array.ofLayer("activation", layer), full);
        if (array.gating(layer) == "none")
            return active;
        const Wire gate = activate(b, b.slice(z, 1, kept, kept), array.gateActivation(layer), full);
        return array.gating(layer) == "gated" ? b.mul(active, gate) : b.add(plain, b.mul(gate, b.sub(active, plain)));
    }

    /// Advances the residual, and returns the layer's skip.
    Wire addLayer(const LayerArray& array, size_t layer) {
        const Width inner = array.bottleneck * (array.gating(layer) == "none" ? 1 : 2);
        const Filter conv =
            take(array.channels, inner, array.taps(layer), true, sizeAt(array.config, "groups_input", 1));
        const Filter mixin = take(conditionWidth, inner, 1, false, sizeAt(array.config, "groups_input_mixin", 1));
        const auto residualMix = takeMix(array.residualMix, array.bottleneck, array.channels);
        const auto skipMix = takeMix(array.skipMix, array.bottleneck, array.skip);
        const std::array<Width, SiteCount> widths{array.channels,   inner,          conditionWidth, inner, inner,
                                                  array.bottleneck, array.channels, array.skip};
        std::array<std::optional<Filter>, SiteCount> film;
        for (size_t site = 0; site < SiteCount; ++site)
            if (const Json* settings = activePart(array.config, siteKeys[site]))
                film[site] =
                    takeMix(settings, conditionWidth, widths[site] * (flagAt(*settings, "shift", true) ? 2 : 1));

        const Wire heard =
            modulate(b.filter(modulate(residual, film[ConvPre]), conv, array.dilations[layer]), film[ConvPost]);
        const Wire mixed = modulate(b.filter(modulate(condition, film[MixinPre]), mixin), film[MixinPost]);
        const Wire z = modulate(b.add(heard, mixed), film[ActivationPre]);
        const Wire result = modulate(activateAndGate(z, array, layer), film[ActivationPost]);
        if (residualMix)
            residual = b.add(residual, modulate(b.filter(result, *residualMix), film[ResidualPost]));
        return skipMix ? modulate(b.filter(result, *skipMix), film[SkipPost]) : result;
    }

    CaptureBuilder& b;
    Weights& weights;
    Wire condition;
    Width conditionWidth;
    Wire residual;
    Width residualWidth;
    std::optional<Wire> skipSum;
};

} // namespace

bool isSlimmableWaveNet(const Json& config) {
    return std::ranges::any_of(toList(member(config, "layers"), "layers"), [](const Json& array) {
        return findMember(array, "slimmable") && member(array, "slimmable").is_object();
    });
}

Wire lowerWaveNet(CaptureBuilder& b, Wire x, Wire condition, const Json& config, Weights& weights, double size) {
    std::vector<LayerArray> arrays;
    auto withinArray = [&](size_t i, auto lower) { return b.within("array " + std::to_string(i), "WaveNet", lower); };
    for (const Json& settings : toList(member(config, "layers"), "layers"))
        arrays.push_back(withinArray(arrays.size(), [&] { return LayerArray(settings, size); }));
    if (arrays.empty())
        throw ModelError("'layers' is empty");

    WaveNet net(b, weights, x, condition);
    for (size_t i = 0; i < arrays.size(); ++i)
        x = withinArray(i, [&] { return net.addArray(arrays[i], i + 1 < arrays.size() ? &arrays[i + 1] : nullptr); });
    return b.within("head", "WaveNet", [&] { return net.finish(x, findMember(config, "head")); });
}

} // namespace tactus::formats::nam
