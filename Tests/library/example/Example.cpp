// Plays raw mono float samples at 48 kHz through a model: example MODEL < in.f32 > out.f32
#include <tactus/Tactus.h>

#include <cstdio>

int main(int count, char** arguments) try {
    const auto model = tactus::Model::load(count > 1 ? arguments[1] : "model.onnx");
    auto stream = model.prepare(48000, 1);
    std::fprintf(stderr, "latency: %d samples\n", stream.latencySamples());

    float block[256];
    float* channels[] = {block};
    while (const size_t samples = std::fread(block, sizeof(float), 256, stdin)) {
        stream.process(channels, channels, static_cast<int>(samples)); // real-time safe
        std::fwrite(block, sizeof(float), samples, stdout);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
