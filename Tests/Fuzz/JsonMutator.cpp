#include "Fuzz/JsonMutator.h"

#include "formats/Json.h"
#include "pulse/RandomBuilder.h"

namespace tactus::test {
namespace {

using formats::Json;

/// Of a long list, only one element takes part, so that weights do not crowd out the settings.
void collect(Json& value, std::vector<Json*>& values, Random& random) {
    values.push_back(&value);
    if (value.is_array() && value.size() > 3)
        collect(value[random.between(0, std::ssize(value) - 1)], values, random);
    else if (value.is_structured())
        for (Json& child : value)
            collect(child, values, random);
}

Json oddValue(Random& random) {
    if (random.oneIn(2))
        return random.between(0, 9);
    if (random.oneIn(2))
        return (int64_t{1} << random.between(4, random.among({12, 21, 62}))) + random.between(-1, 1);
    return random.among<Json>(
        {nullptr, true, false, -1, 0.5, 1e-40, 3e38, -1e300, "", "2", Json::array(), Json::object()});
}

void mutateOne(Json& root, Random& random) {
    std::vector<Json*> values;
    collect(root, values, random);
    auto any = [&]() -> Json& { return *values[random.between(0, std::ssize(values) - 1)]; };
    Json& target = any();
    Json donor = any(); // a copy, since it may be part of the target
    if (target.is_structured() && !target.empty() && random.oneIn(2))
        target.erase(std::next(target.begin(), random.between(0, std::ssize(target) - 1)));
    else if (target.is_array() && !target.empty())
        target.push_back(Json(target.back()));
    else if (target.is_object() && donor.is_object())
        target.update(donor);
    else
        target = random.oneIn(4) ? std::move(donor) : oddValue(random);
}

} // namespace

std::optional<std::string> mutateJson(std::string_view text, unsigned seed) {
    try {
        Json root = formats::parseJson(text, "the input");
        Random random(seed);
        if (root.is_object())
            root.erase("reference");
        for (int count = random.among({1, 1, 1, 2, 4}); count > 0; --count)
            mutateOne(root, random);
        return root.dump();
    } catch (const ModelError&) {
        return std::nullopt;
    }
}

} // namespace tactus::test
