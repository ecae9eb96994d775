// Operators that make tensors from attributes and shapes.
#include "formats/onnx/Lowering.h"

#include <algorithm>
#include <cmath>

namespace tactus::formats::onnx {
namespace {

Results constant(Call& call) {
    if (const Attribute* value = call.attribute("value"); value && value->tensor)
        return storedConstant(call.scope, *value->tensor);
    if (call.attribute("value_float"))
        return call.builder.scalar(call.real("value_float", 0));
    if (const Attribute* value = call.attribute("value_floats")) {
        if (std::ranges::any_of(value->reals, [](double each) { return std::isnan(each); }))
            throw ModelError("it holds NaN, as after training that diverged");
        return call.builder.constant({Type::Float, {std::ssize(value->reals)}, value->reals});
    }
    for (const Text name : {"value_int", "value_ints"}) {
        if (!call.attribute(name))
            continue;
        const std::vector<Dim> values = call.list(name, 0);
        return call.scope.fromSizes(Type::Int, name == "value_int" ? Extents{} : Extents{std::ssize(values)}, values);
    }
    throw ModelError("only constants of numbers are supported");
}

Results constantOfShape(Call& call) {
    const Attribute* given = call.attribute("value");
    const Wire value =
        given && given->tensor ? storedConstant(call.scope, *given->tensor).wire : call.builder.scalar(0);
    return call.builder.broadcast(call.builder.reshape(value, {}), call.sizes(0));
}

Results shape(Call& call) {
    const Shape whole = call.shape();
    auto bound = [&](Text name, int64_t fallback) {
        const Attribute* given = call.attribute(name);
        const int64_t at = !given ? fallback : given->integers.empty() ? 0 : given->integers[0];
        return std::clamp<int64_t>(at < 0 ? at + call.rank() : at, 0, call.rank());
    };
    const int64_t begin = bound("start", 0), end = std::max(begin, bound("end", call.rank()));
    return call.scope.fromSizes(Type::Int, {end - begin}, {whole.begin() + begin, whole.begin() + end});
}

Results range(Call& call) {
    Builder& builder = call.builder;
    const Dim start = call.size(0), step = call.size(2);
    const Dim count = max(ceil(divide(call.size(1) - start, step)), 0);
    const Type type = call.value(2).symbolic.value_or(builder.type(call.value(2).wire));
    if (call.value(0).symbolic && count.isConstant()) {
        call.scope.context.spend(count.value() * start.period());
        std::vector<Dim> sizes(count.value());
        for (int64_t i = 0; i < count.value(); ++i)
            sizes[i] = start + step * i;
        return call.scope.fromSizes(type, {count.value()}, sizes);
    }
    const Term counts = Term(builder, counter(call.scope, count)).as(type);
    const Term steps = step == 1 ? counts : counts * call.term(2);
    return start == 0 ? steps : steps + call.term(0);
}

Results nonZero(Call& call) {
    const Extents extents = fixedExtents(call.shape());
    std::vector<Dim> coordinates;
    Extents index(extents.size());
    int64_t found = 0;
    for (const Dim& element : call.sizes(0)) {
        if (element != 0) {
            coordinates.insert(coordinates.end(), index.begin(), index.end());
            ++found;
        }
        nextIndex(index, extents);
    }
    return call.builder.transpose(call.scope.fromSizes(Type::Int, {found, call.rank()}, coordinates).wire, {1, 0});
}

} // namespace

OperatorTable generatingOperators() {
    return {
        {"Constant", {constant}},
        {"ConstantOfShape", {constantOfShape}},
        {"Shape", {shape}},
        {"Size", {[](Call& call) -> Results { return call.scope.fromSizes(Type::Int, {}, {product(call.shape())}); }}},
        {"Range", {range}},
        {"NonZero", {nonZero}},
    };
}

} // namespace tactus::formats::onnx
