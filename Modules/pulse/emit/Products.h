#pragma once

#include "kernels/Product.h"
#include "pulse/emit/Moves.h"

namespace tactus::pulse {

/// A convolution or matrix product that is not yet emitted, with all that has been fused into it. Every
/// view has the output's axes; a source's channel axis holds its input channels.
struct Linear {
    struct Taps {
        int axis;
        int64_t count, dilation;
    };
    struct Term {
        View source;
        Extents steps; ///< in the source, from one output position to the next
        std::vector<Taps> taps;
        int64_t groups = 1;
        std::vector<double> weights; ///< [output channel][input channel of its group][taps...]

        int64_t tapCount() const {
            int64_t count = 1;
            for (const Taps& along : taps)
                count *= along.count;
            return count;
        }
    };

    Shape shape;
    int channelAxis = 0;
    std::vector<Term> terms;
    /// In place of the one term's constant weights; an extra last axis runs over the input channels.
    std::optional<View> weights;
    std::vector<double> biases, slopes;
    kernels::Activation activation = kernels::Activation::None;
    std::optional<View> addend, factor, residual;

    int64_t channels() const { return shape[channelAxis].value(); }
    int64_t inputsPerGroup(const Term& term) const { return term.source.shape[channelAxis].value() / term.groups; }
};

/// Whether it is one constant matrix on the channels along `axis` at each position, with a bias and perhaps an addend.
bool isPlainMix(const Linear& linear, int axis);

/// A Linear that has been emitted.
class Product {
public:
    Product(Program& program, Linear linear, const ForcesCopy& forcesCopy);

    const View& output() const;
    /// `summand` plus the output, made by the same kernel, if that is still possible.
    std::optional<View> addSum(Program& program, const View& summand);

    /// The output of `next`, made by the same kernel, if `next` only mixes this product's few channels.
    std::optional<View> addFollower(Program& program, const Linear& next);

    struct Task;

private:
    std::shared_ptr<Task> task;
    std::shared_ptr<Operation> operation;
};

} // namespace tactus::pulse
