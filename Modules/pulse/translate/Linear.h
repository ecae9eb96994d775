#pragma once

#include "graph/Ops.h"
#include "pulse/emit/Products.h"

/// Makes a Linear, and fuses into it what follows. A function that returns false has changed nothing.
namespace tactus::pulse {

Linear convolution(const View& x, const graph::Tensor& weights, const graph::Conv& conv, const Shape& shape);
/// A matrix [inputs, outputs], whatever its rank, as [outputs, inputs].
std::vector<double> byOutput(const graph::Tensor& matrix);
/// `weights` is one matrix, whatever its rank.
Linear matrixProduct(const View& x, const graph::Tensor& weights, bool weightsOnLeft, const Shape& shape);
Linear matrixProduct(const View& a, const View& b, const Shape& shape);

/// Whether the result of an elementwise operation has just the Linear's elements.
bool hasElementsOf(const Linear& linear, const Shape& shape);
/// One value for each channel, if the constant varies along no other axis.
std::optional<std::vector<double>> perChannel(const Linear& linear, const graph::Tensor& constant);

bool fuseBias(Linear& linear, const std::vector<double>& biases);
bool fuseScale(Linear& linear, const std::vector<double>& scales);
bool fuseActivation(Linear& linear, kernels::Activation activation, std::vector<double> slopes = {});
bool canFuseSum(const Linear& a, const Linear& b);
void fuseSum(Linear& a, Linear b);
/// `other` is only asked for on success, since asking emits it.
bool fuseAdd(Linear& linear, const std::function<View()>& other);
bool fuseMul(Linear& linear, const std::function<View()>& other);

void transpose(Linear& linear, const Order& order);
/// Succeeds if it only adds or drops axes of size 1.
bool reshape(Linear& linear, const Shape& to);
bool canSlice(const Linear& linear, const graph::Slice& slice);
void slice(Linear& linear, const graph::Slice& slice, const Dim& count);

} // namespace tactus::pulse
