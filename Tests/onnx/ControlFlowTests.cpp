// If, Loop, Scan, and indices that are only known while playing.
#include "onnx/Support.h"

using namespace tactus::test;
using Catch::Contains;

namespace {

using Step = std::function<std::string(Writer&, const std::string& samples)>;

/// A model that maps each block of `size` samples, as a list, with `step`.
tactus::formats::ModelFiles blockModel(int64_t size, const Step& step) {
    Writer net;
    net.output(net.op("Reshape", {step(net, net.input("audio", {size})), net.integers({-1})}));
    const std::string count = std::to_string(size);
    return net.files(R"({"window": {"size": )" + count + R"(, "shift": )" + count + "}}");
}

Writer loopBody(const Names& carried) {
    Writer body;
    body.input("i");
    body.input("going");
    for (const std::string& name : carried)
        body.input(name);
    return body;
}

std::string toInt(Writer& net, const std::string& x) {
    return net.op("Cast", {x}, {{"to", static_cast<int>(ElementType::Int64)}});
}

/// (count, sum) after counting from `start` while below 10, and adding `step` to the sum each time.
std::string countAndAdd(Writer& net, const std::string& start, const std::string& trips, const Signal& step) {
    Writer body = loopBody({"count", "sum"});
    const std::string next = body.op("Add", {"count", body.integer(1)});
    body.output(body.op("Less", {next, body.integer(10)}));
    body.output(next);
    body.output(body.op("Add", {"sum", body.constant({std::ssize(step)}, step)}));
    const Names results = net.ops(
        "Loop",
        {trips, net.op("Less", {start, net.integer(10)}), start, net.constant({std::ssize(step)}, Signal(step.size()))},
        2, {{"body", body}});
    return net.op("Concat", {net.op("Cast", {results[0]}, {{"to", 1}}), results[1]}, {{"axis", 0}});
}

std::string firstAsInt(Writer& net, const std::string& x) {
    return toInt(net, net.op("Gather", {x, net.integers({0})}));
}

} // namespace

TEST_CASE("a loop counts while its condition holds") {
    const double trips = GENERATE(12, 1000);
    requireSound(blockModel(2,
                            [&](Writer& net, const std::string& x) {
                                return countAndAdd(net, firstAsInt(net, x), net.integer(trips), {1.5});
                            }),
                 {0, 0, 10, 0, 7, 0, -2, 0}, {10, 15, 10, 0, 10, 4.5, 10, 18});
    requireSound(blockModel(3,
                            [&](Writer& net, const std::string& x) {
                                return countAndAdd(net, firstAsInt(net, x), net.integer(trips), {1.5, 2});
                            }),
                 {0, 0, 0}, {10, 15, 20});
}

TEST_CASE("the trip count ends a loop whose condition still holds") {
    const double trips = GENERATE(0, 3, 9);
    requireSound(blockModel(2,
                            [&](Writer& net, const std::string& x) {
                                return countAndAdd(net, firstAsInt(net, x), net.integer(trips), {1.5});
                            }),
                 {0, 0, 10, 0}, {trips, 1.5 * trips, 10, 0});
}

TEST_CASE("a loop needs no trip count if its counter starts from a constant") {
    const double start = GENERATE(0, 10);
    requireSound(blockModel(2,
                            [&](Writer& net, const std::string& x) {
                                return net.op("Add", {x, countAndAdd(net, net.integers({start}), "", {1.5})});
                            }),
                 {0, 0}, {10, 15 - 1.5 * start});
}

TEST_CASE("a loop without a bound is refused") {
    const auto trips = GENERATE(0.0, 1e9, 0x1p62);
    CHECK_THAT(refusal(blockModel(2,
                                  [&](Writer& net, const std::string& x) {
                                      return countAndAdd(net, firstAsInt(net, x), trips == 0 ? "" : net.integer(trips),
                                                         {1.5});
                                  })),
               Contains("'the Loop' (Loop)") && Contains("could stall the audio") && Contains("trip count"));
}

TEST_CASE("a trip count that depends on the audio is bounded by a Clip") {
    auto model = [](bool clipped) {
        return blockModel(2, [=](Writer& net, const std::string& x) {
            Writer body = loopBody({"value"});
            body.output("going");
            body.output(body.op("Add", {"value", body.real(0.25)}));
            const std::string asked = firstAsInt(net, x);
            return net.op("Loop", {clipped ? net.op("Clip", {asked, "", net.integer(20)}) : asked, "", x},
                          {{"body", body}});
        });
    };
    requireSound(model(true), {0, 0, 3, 0, 50, 0, -1, 0}, {0, 0, 3.75, 0.75, 55, 5, -1, 0});
    CHECK_THAT(refusal(model(false)), Contains("no bound"));
}

TEST_CASE("a body may return a constant for what it carries") {
    const double trips = GENERATE(1, 20);
    requireSound(blockModel(1,
                            [&](Writer& net, const std::string& x) {
                                Writer body = loopBody({"value"});
                                body.output("going");
                                body.output(body.constant({1}, {7}));
                                return net.op("Loop", {net.integer(trips), net.truth(), x}, {{"body", body}});
                            }),
                 {42}, {7});
}

TEST_CASE("a loop's scan output maps a list") {
    const int64_t count = GENERATE(6, 24);
    Signal list, mapped;
    for (int64_t i = 1; i <= count; ++i) {
        list.push_back(static_cast<double>(i));
        mapped.push_back((list.back() + 3) * 2);
    }
    requireSound(blockModel(count,
                            [&](Writer& net, const std::string& x) {
                                Writer body = loopBody({});
                                body.output("going");
                                body.output(body.op("Mul", {body.op("Add", {body.op("Gather", {x, "i"}), body.real(3)}),
                                                            body.real(2)}));
                                return net.op("Loop", {net.integer(static_cast<double>(count)), ""}, {{"body", body}});
                            }),
                 list, mapped);
}

TEST_CASE("loops nest, and the inner one sees the outermost names") {
    requireSound(blockModel(1,
                            [](Writer& net, const std::string& x) {
                                Writer inner = loopBody({"sum"}), outer = loopBody({"total"});
                                const std::string sum = inner.op("Add", {"sum", x});
                                inner.output(inner.op("Less", {sum, inner.real(100)}));
                                inner.output(sum);
                                outer.output("going");
                                outer.output(
                                    outer.op("Loop", {outer.integer(10), outer.truth(), "total"}, {{"body", inner}}));
                                return net.op("Loop", {net.integer(9), "", net.constant({1}, {0})}, {{"body", outer}});
                            }),
                 {0.5, 20}, {45, 100 + 8 * 20});
}

TEST_CASE("a loop over whole streams stops when a knob says so") {
    Writer net, body = loopBody({"value"});
    net.input("audio", {1, 1, anyTime});
    const std::string limit = net.input("doublings", {1}, ElementType::Int64);
    const std::string next = body.op("Add", {"i", body.integer(1)});
    body.output(body.op("Less", {next, limit}));
    body.output(body.op("Add", {"value", "value"}));
    net.output(net.op("Loop", {net.integer(12), net.truth(), "audio"}, {{"body", body}}));
    requireSound(net.files(), {1, -2}, {8, -16}, {3});
    requireSound(net.files(), {1, -2}, {4096, -8192}, {40});
}

TEST_CASE("If takes one branch for each block") {
    requireSound(blockModel(2,
                            [](Writer& net, const std::string& x) {
                                Writer positive, otherwise;
                                positive.output(positive.op("Sqrt", {x}));
                                otherwise.output(otherwise.op("Neg", {x}));
                                return net.op("If", {net.op("Greater", {net.op("ReduceMin", {x}), net.real(0)})},
                                              {{"then_branch", positive}, {"else_branch", otherwise}});
                            }),
                 {4, 9, -1, 16}, {2, 3, 1, -16});
}

TEST_CASE("Scan along time is a filter without latency, and cannot run backwards") {
    auto model = [](int64_t backwards) {
        Writer net, body;
        const std::string next =
            body.op("Add", {body.op("Mul", {body.input("state"), body.real(0.5)}), body.input("x")});
        body.output(next);
        body.output(next);
        net.output(net.ops("Scan", {net.constant({1}, {2}), net.input("audio", {1, anyTime})}, 2,
                           {{"body", body},
                            {"num_scan_inputs", 1},
                            {"scan_input_axes", 1},
                            {"scan_output_axes", 1},
                            {"scan_input_directions", {backwards}}})[1]);
        return net.files();
    };
    CHECK(requireSound(model(0), {1, 0, 0, 4}, {2, 1, 0.5, 4.25}) == 0);
    CHECK_THAT(refusal(model(1)), Contains("'the Scan' (Scan)"));
}

TEST_CASE("a loop over time that reads any frame but the present one is refused") {
    auto model = [](double back) {
        Writer net, body = loopBody({});
        const std::string audio = net.input("audio", {anyTime});
        body.output("going");
        body.output(body.op("Gather", {audio, body.op("Sub", {"i", body.integer(back)})}));
        net.output(net.op("Loop", {net.op("Size", {audio}), ""}, {{"body", body}}));
        return net.files();
    };
    CHECK(requireSound(model(0), {1, 2, 3}, {1, 2, 3}) == 0);
    CHECK_THAT(refusal(model(1)), Contains("Gather") && Contains("frame t"));
}

TEST_CASE("a while loop with its own counter and length, as tf2onnx writes a recurrent layer, runs over time") {
    const int64_t length = GENERATE(as<int64_t>(), anyTime, 100);
    const bool hasTripCount = GENERATE(false, true);
    Writer net, body = loopBody({"time", "h", "length", "decay", "evens"});
    const std::string frames = net.op("Transpose", {net.input("audio", {anyBatch, length, 1})}, {{"perm", {1, 0, 2}}});
    const std::string count =
        length > 0 ? net.integer(100) : net.op("Gather", {net.op("Shape", {frames}), net.integer(0)});
    const std::string next = body.op("Add", {"time", body.integer(1)});
    const std::string h = body.op("Add", {body.op("Gather", {frames, "time"}), body.op("Mul", {"h", "decay"})});
    body.output(
        body.op("And", {body.op("Less", {"i", count}), body.op("Less", {body.op("Identity", {next}), "length"})}));
    for (const std::string& value :
         {next, h, body.op("Identity", {"length"}), std::string("decay"), body.op("Add", {"evens", body.integer(2)})})
        body.output(value);
    body.output(body.op("Add", {h, body.op("Cast", {"evens"}, {{"to", 1}})}));
    const Names inputs{hasTripCount ? count : "",
                       net.op("Less", {net.integer(0), count}),
                       net.integer(0),
                       net.constant({1, 1}, {0}),
                       count,
                       net.real(0.5),
                       net.integer(0)};
    net.output(net.ops("Loop", inputs, 6, {{"body", body}})[5]);
    CHECK(requireSound(net.files(), {4, 0, 0, 8}, {4, 2 + 2, 1 + 4, 8.5 + 6}) == 0);
}

TEST_CASE("an index that is out of range on any axis touches nothing") {
    // Each block is (row, column, unused...), for a table of 2 x 3. Row 0, column 4 would lie inside it.
    const Signal audio{1, 2, 0, 0, 0, 0, -1, -3, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 1, -4, 0, 0, 0, 0, 1e9, 0, 0, 0, 0, 0};
    auto model = [](bool writes) {
        return blockModel(6, [=](Writer& net, const std::string& x) {
            const std::string table = net.constant({2, 3}, {1, 2, 3, 4, 5, 6});
            const std::string index =
                toInt(net, net.op("Gather", {x, net.constant({1, 2}, {0, 1}, ElementType::Int64)}));
            return writes ? net.op("ScatterND", {table, index, net.constant({1}, {10})}, {{"reduction", "mul"}})
                          : net.op("Pad", {net.op("GatherND", {table, index}), net.integers({0, 5})});
        });
    };
    requireSound(model(true), audio,
                 {1, 2, 3, 4, 5, 60, 1, 2, 3, 40, 5, 6, 1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6});
    Signal picked(audio.size());
    picked[0] = 6;
    picked[6] = 4;
    requireSound(model(false), audio, picked);
}

TEST_CASE("local functions are inlined with their caller's attributes") {
    Writer net, leaky;
    leaky.output(leaky.op("LeakyRelu", {leaky.input("x")}, {Writer::Attribute::reference("alpha", "slope")}));
    net.function("Leaky", leaky);
    net.output(net.op("local.Leaky", {net.op("local.Leaky", {net.input("audio", {anyTime})}, {{"slope", 0.5}})}));
    requireSound(net.files(), {1, -100}, {1, -0.5});
}
