// Arithmetic, logic and activations, also on the sizes of an exporter's shape arithmetic.
#include "formats/onnx/Lowering.h"
#include "formats/onnx/Resampling.h"
#include "formats/onnx/TimeAxis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tactus::formats::onnx {
namespace {

using enum Function;

Dim truncated(const Dim& x) {
    return floor(max(x, 0)) + ceil(min(x, 0));
}

/// 1 where `x` is above zero, else 0.
Dim isPositive(const Dim& x) {
    return ceil(min(max(x, 0), 1));
}

/// The lengths of two streams are in proportion if they are so whenever no stride drops a frame.
Dim quotient(const Dim& a, const Dim& b) {
    if (a.grows() && b.grows()) {
        Dim ratio = Dim::real(ratioOfRates(a, b));
        if (const Dim excess = a - b * ratio; !excess.grows() && leastOf(max(excess, excess * -1)) == 0)
            return ratio;
    }
    return divide(a, b);
}

Dim applyToSizes(Function function, Type type, const std::vector<Dim>& x) {
    switch (function) {
    case Cast:
        return type == Type::Float ? x[0] : type == Type::Int ? truncated(x[0]) : isPositive(max(x[0], x[0] * -1));
    case Abs:
        return max(x[0], x[0] * -1);
    case Sign:
        return isPositive(x[0]) - isPositive(x[0] * -1);
    case Floor:
        return floor(x[0]);
    case Ceil:
        return ceil(x[0]);
    case Add:
        return x[0] + x[1];
    case Sub:
        return x[0] - x[1];
    case Mul:
        return x[0] * x[1];
    case Div:
        return type == Type::Int ? truncated(quotient(x[0], x[1])) : quotient(x[0], x[1]);
    case Mod:
        return x[0] - x[1] * floorDivide(x[0], x[1]);
    case FMod:
        return x[0] - x[1] * truncated(divide(x[0], x[1]));
    case Min:
        return min(x[0], x[1]);
    case Max:
        return max(x[0], x[1]);
    case Equal:
        return Dim(1) - isPositive(max(x[0] - x[1], x[1] - x[0]));
    case Less:
        return isPositive(x[1] - x[0]);
    case LessOrEqual:
        return Dim(1) - isPositive(x[0] - x[1]);
    case Select:
        return x[0] == 0 ? x[2] : x[0] == 1 ? x[1] : x[2] + x[0] * (x[1] - x[2]);
    default:
        throw ModelError("it computes with the length of the whole audio, which a stream does not have");
    }
}

Type typeOf(const Call& call, const Value& value) {
    return value.symbolic ? *value.symbolic : call.builder.type(wireOf(value));
}

/// A growing size as a wire: the sum of that many ones. Only a calculation that is replaced at load may read it.
Wire countedOut(Call& call, const Value& size) {
    const std::vector<Dim> sizes = call.scope.sizesOf(size);
    if (sizes.size() != 1 || !sizes[0].grows() || sizes[0] != floor(sizes[0]))
        return wireOf(size);
    Builder& builder = call.builder;
    const Wire ones = builder.broadcast(builder.scalar(1, *size.symbolic), {sizes[0]});
    return builder.reshape(builder.reduce(ones, Reduction::Sum, {0}), builder.shape(size.wire));
}

Wire applyToWires(Call& call, Function function, const Values& operands, std::optional<Type> castTo) {
    Builder& builder = call.builder;
    auto isPosition = [&](const Value& x) { return x.isPlain() && dependsOnlyOnPosition(call, x.wire); };
    auto isStream = [&](const Value& x) { return x.isPlain() && timeAxis(builder.shape(x.wire)) >= 0; };
    const bool readsAudio =
        std::ranges::any_of(operands, [&](const Value& x) { return isStream(x) && !isPosition(x); });
    Wires wires;
    for (const Value& operand : operands) {
        if (operand.symbolic && std::ranges::none_of(operands, isPosition))
            throw ModelError("it combines the audio with its whole length, which a stream does not have");
        Wire wire = operand.symbolic ? countedOut(call, operand) : wireOf(operand);
        if (readsAudio)
            wire = asPattern(call, wire);
        for (const Value& other : operands)
            if (isStream(other))
                wire = stretchedAlongTime(call, wire, builder.shape(other.wire));
        wires.push_back(wire);
    }
    if (function == Mul)
        if (const auto weighted = weighAfterZeros(builder, wires[0], wires[1]))
            return *weighted;
    return withTimeApart(builder, wires, [&](const Wires& x) {
        return castTo ? builder.cast(x[0], *castTo) : builder.elementwise(function, x);
    });
}

Value applyTo(Call& call, Function function, const Values& operands, std::optional<Type> castTo = {}) {
    Builder& builder = call.builder;
    if (std::ranges::none_of(operands, [](const Value& x) { return x.symbolic.has_value(); }) ||
        std::ranges::any_of(operands, [&](const Value& x) { return x.isPlain() && !builder.constantOf(x.wire); }))
        return applyToWires(call, function, operands, castTo);

    Values symbolic;
    Wire widest = builder.scalar(0, Type::Int);
    for (const Value& operand : operands) {
        symbolic.push_back(call.scope.asSymbolic(operand));
        widest = builder.add(widest, symbolic.back().wire);
    }
    const Shape shape = builder.shape(widest);
    std::vector<std::vector<Dim>> arguments(product(shape).value());
    for (Value& operand : symbolic) {
        operand.wire = builder.broadcast(operand.wire, shape);
        const std::vector<Dim> sizes = call.scope.sizesOf(operand);
        for (size_t i = 0; i < sizes.size(); ++i)
            arguments[i].push_back(sizes[i]);
    }
    const bool compares = function == Equal || function == Less || function == LessOrEqual;
    const Type type = castTo.value_or(compares ? Type::Bool : typeOf(call, operands.back()));
    std::vector<Dim> results;
    for (const std::vector<Dim>& each : arguments) {
        results.push_back(applyToSizes(function, type, each));
        call.scope.context.spend(results.back().period() / 8);
    }
    return call.scope.fromSizes(type, fixedExtents(shape), results);
}

Value number(Call& call, double value, const Value& like) {
    return call.builder.scalar(value, typeOf(call, like));
}

template <Function function>
Results unary(Call& call) {
    return applyTo(call, function, {call.value(0)});
}

/// Of two inputs, or folded over any number.
template <Function function>
Results chained(Call& call) {
    Value result = call.value(0);
    for (size_t i = 1; i < call.inputs.size(); ++i)
        result = applyTo(call, function, {result, call.value(i)});
    return result;
}

template <Function function>
Results swapped(Call& call) {
    return applyTo(call, function, {call.value(1), call.value(0)});
}

Value negation(Call& call, const Value& x) {
    return applyTo(call, Equal, {x, number(call, 0, x)});
}

/// A known operand that decides the result lets a loop's condition fold although the other is not known.
template <Function function>
Results logical(Call& call) {
    const double decisive = function == Max ? 1 : 0;
    for (const size_t i : {0, 1}) {
        const Tensor* known = call.value(i).isPlain() ? call.builder.constantOf(call.in(i)) : nullptr;
        if (known && known->data == std::vector{decisive} && call.shape(0) == call.shape(1))
            return call.value(i);
    }
    return chained<function>(call);
}

Results where(Call& call) {
    return applyTo(call, Select, {call.value(0), call.value(1), call.value(2)});
}

Results cast(Call& call) {
    const auto to = static_cast<ElementType>(call.integer("to"));
    Value result = applyTo(call, Cast, {call.value(0)}, graphType(to));
    result.storedType = to;
    return result;
}

Results clip(Call& call) {
    Value x = call.value(0);
    for (const auto& [function, name, input] : {std::tuple{Max, "min", 1}, {Min, "max", 2}}) {
        if (call.has(input))
            x = applyTo(call, function, {x, call.value(input)});
        else if (call.attribute(name))
            x = applyTo(call, function, {x, number(call, call.real(name, 0), x)});
    }
    return x;
}

Results prelu(Call& call) {
    const bool perChannel = call.scope.opset < 7 && call.rank(1) == 1 && call.rank(0) > 1;
    return call.term(0).apply(PRelu, perChannel ? alongAxis(call.builder, call.in(1), 1, call.rank()) : call.term(1));
}

Results gelu(Call& call) {
    const Term x = call.term(0);
    if (call.choice("approximate", {"none", "tanh"}) == "none")
        return x * ((x / std::numbers::sqrt2).apply(Erf) + 1) * 0.5;
    return x * (((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)).apply(Tanh) + 1) * 0.5;
}

Term hardSigmoid(Term x, double alpha, double beta) {
    return (x * alpha + beta).atLeast(0).atMost(1);
}

Term elu(Term x, double alpha, double /*beta*/ = 0) {
    return x.atLeast(0) + (x.atMost(0).apply(Exp) - 1).scaled(alpha);
}

Results namedActivation(Call& call) {
    const Activation& chosen = activation(call.node.operatorName);
    const double alpha = call.real("alpha", chosen.alpha.value_or(0)),
                 beta = call.real("beta", chosen.beta.value_or(0));
    return withTimeApart(call.builder, {call.in(0)},
                         [&](const Wires& x) { return chosen.apply({call.builder, x[0]}, alpha, beta).wire; });
}

Results shrink(Call& call) {
    const Term x = call.term(0);
    return (x.apply(Abs) > call.real("lambd", 0.5)).select(x - x.apply(Sign) * call.real("bias", 0), 0);
}

Results isInf(Call& call) {
    const Term x = call.term(0);
    const Term above = x.equals(INFINITY).atMost(call.flag("detect_positive", true) ? 1 : 0);
    return above.atLeast(x.equals(-INFINITY).atMost(call.flag("detect_negative", true) ? 1 : 0));
}

Results dropout(Call& call) {
    if (call.has(2) && call.size(2) != 0 && (!call.has(1) || call.size(1) != 0))
        throw ModelError("it drops values at random; call eval() on the model before exporting it");
    return Wires{call.in(0), call.builder.broadcast(call.builder.scalar(1, Type::Bool), call.shape())};
}

/// A quantiser's scale or zero point, which may be one for each index of an axis.
Term quantisation(Call& call, size_t input) {
    if (call.integer("block_size", 0) != 0)
        throw ModelError("quantisation in blocks is not supported");
    if (product(call.shape(input)) == 1)
        return Term(call.builder, call.builder.reshape(call.in(input), {})).as(Type::Float);
    return alongAxis(call.builder, call.in(input), call.axis(1), call.rank()).as(Type::Float);
}

Results dequantize(Call& call) {
    const Term x = call.term(0).as(Type::Float);
    return (call.has(2) ? x - quantisation(call, 2) : x) * quantisation(call, 1);
}

Results quantize(Call& call) {
    using enum ElementType;
    const std::map<ElementType, std::pair<double, double>> ranges{
        {UInt8, {0, 255}}, {Int8, {-128, 127}}, {UInt16, {0, 65535}}, {Int16, {-32768, 32767}}};
    const auto stated = static_cast<ElementType>(call.integer("output_dtype", 0));
    const auto range = ranges.find(call.has(2) ? call.value(2).storedType : stated == Undefined ? UInt8 : stated);
    if (range == ranges.end())
        throw ModelError("it can only quantise to integers of 8 or 16 bits, with a stored zero point");
    const Term steps = (call.term(0).as(Type::Float) / quantisation(call, 1)).apply(Round);
    const auto [least, most] = range->second;
    return (call.has(2) ? steps + quantisation(call, 2) : steps).atLeast(least).atMost(most).as(Type::Int);
}

} // namespace

const Activation& activation(Text name) {
    static const std::map<std::string, Activation> all{
        {"relu", {[](Term x, double, double) { return x.atLeast(0); }}},
        {"tanh", {[](Term x, double, double) { return x.apply(Tanh); }}},
        {"sigmoid", {[](Term x, double, double) { return x.apply(Sigmoid); }}},
        {"softplus", {[](Term x, double, double) { return x.apply(Softplus); }}},
        {"softsign", {[](Term x, double, double) { return x / (x.apply(Abs) + 1); }}},
        {"mish", {[](Term x, double, double) { return x * x.apply(Softplus).apply(Tanh); }}},
        {"hardswish", {[](Term x, double, double) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }}},
        {"swish", {[](Term x, double alpha, double) { return x * x.scaled(alpha).apply(Sigmoid); }, 1}},
        {"leakyrelu", {[](Term x, double alpha, double) { return x.apply(PRelu, alpha); }, 0.01}},
        {"thresholdedrelu", {[](Term x, double alpha, double) { return (x > alpha).select(x, 0); }, 1}},
        {"elu", {elu, 1}},
        {"celu", {[](Term x, double alpha, double) { return x.atLeast(0) + elu((x / alpha).atMost(0), alpha); }, 1}},
        {"hardsigmoid", {hardSigmoid, 0.2, 0.5}},
        {"affine", {[](Term x, double alpha, double beta) { return x * alpha + beta; }, 1, 0}},
        {"scaledtanh", {[](Term x, double alpha, double beta) { return (x * beta).apply(Tanh) * alpha; }, 1, 1}}};
    std::string key = printable(name);
    for (char& letter : key)
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    const auto found = all.find(key);
    if (found == all.end())
        throw ModelError("the activation " + inQuotes(name) + " is not supported");
    return found->second;
}

OperatorTable elementwiseOperators() {
    OperatorTable table{
        {"Abs", {unary<Abs>}},
        {"Acos", {unary<Acos>}},
        {"Acosh", {unary<Acosh>}},
        {"Asin", {unary<Asin>}},
        {"Asinh", {unary<Asinh>}},
        {"Atan", {unary<Atan>}},
        {"Atanh", {unary<Atanh>}},
        {"Ceil", {unary<Ceil>}},
        {"Cos", {unary<Cos>}},
        {"Cosh", {unary<Cosh>}},
        {"Erf", {unary<Erf>}},
        {"Exp", {unary<Exp>}},
        {"Floor", {unary<Floor>}},
        {"Log", {unary<Log>}},
        {"Round", {unary<Round>}},
        {"Sign", {unary<Sign>}},
        {"Sin", {unary<Sin>}},
        {"Sinh", {unary<Sinh>}},
        {"Sqrt", {unary<Sqrt>}},
        {"Tan", {unary<Tan>}},
        {"Add", {chained<Add>}},
        {"Sum", {chained<Add>}},
        {"Sub", {chained<Sub>}},
        {"Mul", {chained<Mul>}},
        {"Div", {chained<Div>}},
        {"Pow", {chained<Pow>}},
        {"Min", {chained<Min>}},
        {"Max", {chained<Max>}},
        {"And", {logical<Min>}},
        {"Or", {logical<Max>}},
        {"Equal", {chained<Equal>}},
        {"Less", {chained<Less>}},
        {"LessOrEqual", {chained<LessOrEqual>}},
        {"Greater", {swapped<Less>}},
        {"GreaterOrEqual", {swapped<LessOrEqual>}},
        {"Where", {where}},
        {"Cast", {cast}},
        {"Clip", {clip}},
        {"PRelu", {prelu}},
        {"Gelu", {gelu}},
        {"Shrink", {shrink}},
        {"IsInf", {isInf}},
        {"Dropout", {dropout}},
        {"DequantizeLinear", {dequantize}},
        {"QuantizeLinear", {quantize}},
        {"CastLike",
         {[](Call& call) -> Results { return applyTo(call, Cast, {call.value(0)}, typeOf(call, call.value(1))); }}},
        {"IsNaN", {[](Call& call) -> Results { return call.term(0).equals(call.term(0)).equals(0); }}},
        {"Mean", {[](Call& call) -> Results {
             return Term(call.builder, wireOf(chained<Add>(call).values[0])) / static_cast<double>(call.inputs.size());
         }}},
        {"Mod", {[](Call& call) { return call.flag("fmod") ? chained<FMod>(call) : chained<Mod>(call); }}},
        {"Neg",
         {[](Call& call) -> Results { return applyTo(call, Mul, {call.value(0), number(call, -1, call.value(0))}); }}},
        {"Not", {[](Call& call) -> Results { return negation(call, call.value(0)); }}},
        {"Reciprocal", {[](Call& call) -> Results { return call.term(0).like(1) / call.term(0); }}},
        {"Selu", {[](Call& call) -> Results {
             return elu(call.term(0), call.real("alpha", 1.6732632423543772)) * call.real("gamma", 1.0507009873554805);
         }}},
        {"Xor", {[](Call& call) -> Results { return negation(call, chained<Equal>(call).values[0]); }}},
    };
    for (const char* name : {"Celu", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish", "Relu", "Sigmoid",
                             "Softplus", "Softsign", "Swish", "Tanh", "ThresholdedRelu"})
        table[name] = {namedActivation};
    return table;
}

} // namespace tactus::formats::onnx
