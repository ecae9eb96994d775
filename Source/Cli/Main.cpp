#include "Cli/AudioWriter.h"
#include "Cli/Commands.h"
#include "Cli/Terminal.h"
#include "graph/Limits.h"
#include "kernels/InstructionSet.h"

#include <CLI/CLI.hpp>

#include <thread>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

namespace tactus::cli {
namespace {

constexpr int maxBlockSamples = 1 << 20, maxChannels = 1024;

/// Unlike CLI::Range, it refuses NaN and says what is wanted.
CLI::Validator within(double lowest, double highest) {
    return {[=](const std::string& text) {
                const auto value = parseNumber(text);
                return value && *value >= lowest && *value <= highest
                           ? std::string()
                           : "takes a number from " + number(lowest) + " to " + number(highest) + ", not '" + text +
                                 "'";
            },
            ""};
}

template <class Value>
CLI::Option* addNumber(CLI::App& command, const char* name, const char* placeholder, Value& value, double lowest,
                       double highest, const char* help) {
    return command.add_option(name, value, help)->type_name(placeholder)->check(within(lowest, highest));
}

template <class Value>
CLI::Option* addRate(CLI::App& command, const char* name, Value& value, const char* help) {
    return addNumber(command, name, "HZ", value, stream::minSampleRate, stream::maxSampleRate, help);
}

CLI::Option* addChoice(CLI::App& command, const char* name, std::string& value, const std::vector<std::string>& choices,
                       const char* help) {
    return command.add_option(name, value, help)
        ->type_name(CLI::detail::join(choices, "|"))
        ->check(CLI::IsMember(choices).description(""));
}

CLI::App& addCommand(CLI::App& app, const char* name, const char* help, ModelChoice& choice) {
    auto& command = *app.add_subcommand(name, help);
    command
        .add_option("MODEL", choice.file,
                    "An .onnx, .nam, .json or .aidax file, factory:overdrive or factory:declipper")
        ->type_name("")
        ->required();
    command.add_option("--set", choice.assignments, "Set a parameter or one of the model's knobs; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    addRate(command, "--model-rate", choice.load.modelRate,
            "The rate that the model was trained at; overrides the file");
    addNumber(command, "--model-delay", "N", choice.load.delaySamples, 0, limits::latencySamples,
              "Samples of lag in the model's output that the file does not state");
    command.footer("");
    return command;
}

void addRenderOptions(CLI::App& command, RenderOptions& options) {
    command
        .add_option("FILES", options.files,
                    "IN OUT, or IN... FOLDER/. IN may be factory:demo; - is standard input or output")
        ->type_name("")
        ->required()
        ->expected(2, -1);
    auto* raw = command.add_flag("--raw", options.raw, "The network alone: no loudness match, DC filter or tone chain");
    command.add_flag("--no-align", options.keepLatency, "Keep the latency in, as a host hears it");
    const auto setBlock = [&](const std::string& text) {
        options.randomBlocks = text == "random";
        options.blockSamples = options.randomBlocks ? RandomBlockSizes::largest : std::stoi(text);
    };
    const auto checkBlock = [](const std::string& text) {
        const bool whole =
            text.find_first_not_of("0123456789") == std::string::npos && within(1, maxBlockSamples)(text).empty();
        return whole || text == "random"
                   ? std::string()
                   : "takes 'random' or a whole number from 1 to " + std::to_string(maxBlockSamples);
    };
    command
        .add_option_function<std::string>("--block", setBlock,
                                          "The size of the blocks fed in; the sound does not depend on it")
        ->type_name("N|random")
        ->check(checkBlock);
    command.add_option("--ir", options.impulseResponse, "A cabinet impulse response, played after the model")
        ->type_name("FILE")
        ->excludes(raw);
    command.add_flag("--tail", options.keepTail, "Go on after the input until the decay is over");
    addNumber(command, "--tail-seconds", "S", options.tailSeconds, 0, 3600, "Go on for this long after the input");
    addChoice(command, "--bits", options.bits, bitChoices(), "Bits per sample. 32 is float, the default; FLAC's is 24");
    addChoice(command, "--format", options.folderFormat, outputEndings(),
              "The format of files written into a folder (default wav)");
    options.jobs = static_cast<int>(std::max(1u, std::thread::hardware_concurrency()));
    addNumber(command, "-j,--jobs", "N", options.jobs, 1, 256, "Files to render at once (default: one for each core)");
    auto* rate = addRate(command, "--rate", options.rawRate, "Read the input as raw 32-bit float samples at this rate");
    addNumber(command, "--channels", "N", options.rawChannels, 1, maxChannels, "The channels of raw input (default 1)")
        ->needs(rate);
    command.footer("Parameters for --set:\n" + describeParameters() +
                   "A model's knobs go by the id or the name that inspect shows, or as knob1 to knob8 from 0 to 1.\n\n"
                   "Examples:\n"
                   "  tactus render amp.nam guitar.wav out.wav --ir cabinet.wav --set bass=6\n"
                   "  tactus render denoiser.onnx takes/*.wav clean/ --format flac\n"
                   "  sox in.wav -t f32 -r 48000 -c 1 - | tactus render amp.nam - - --rate 48000 > out.f32");
}

void addInspectOptions(CLI::App& command, InspectOptions& options) {
    auto* json = command.add_flag("--json", options.json, "Print JSON");
    command.add_flag("--dot", options.dot, "Print the graph with its delays, for Graphviz")->excludes(json);
    command.add_flag("--nodes", options.allNodes, "List every node, not only those that change the delay");
    addRate(command, "--rate", options.hostRate, "The host's rate (default: the model's own)");
}

void addBenchOptions(CLI::App& command, BenchOptions& options, pulse::PulseOptions& pulseOptions) {
    command.add_flag("--json", options.json, "Print JSON");
    addNumber(command, "--block", "N", options.blockSamples, 1, maxBlockSamples, "The size of the blocks (default 64)");
    addNumber(command, "--channels", "N", options.channels, 1, limits::audioChannels,
              "Channels to play (default: the model's own)");
    addRate(command, "--rate", options.hostRate, "The host's rate (default: the model's own)");
    command.add_flag("--chain", options.chain, "Time the plugin's whole chain, not the network alone");
    addChoice(command, "--signal", options.signal, {"noise", "silence", "denormal"}, "What to play (default noise)");
    addChoice(command, "--instruction-set", pulseOptions.instructionSet, kernels::instructionSets(),
              "The kernels to use (default: the fastest)");
    addNumber(command, "--seconds", "S", options.seconds, 0.01, 60, "About how long to measure (default 1)");
}

void explain(const formats::NeedsSidecar& error, const std::string& model) {
    complain(model + ": " + error.what());
    complain("start from this, saved as " + textOf(pathOf(model).replace_extension(".tactus.json")) + ":");
    std::istringstream lines(error.suggestedSidecar);
    for (std::string line; std::getline(lines, line);)
        std::cerr << printable(line) << '\n';
}

int run(int argumentCount, char** arguments) {
    CLI::App app("Tactus plays trained neural networks on audio, as its plugin does.", "tactus");
    app.set_version_flag("--version", "tactus " TACTUS_VERSION, "Print the version and exit");
    app.require_subcommand(0, 1);

    ModelChoice choice;
    RenderOptions renderOptions;
    InspectOptions inspectOptions;
    BenchOptions benchOptions;
    VerifyOptions verifyOptions;
    auto& renderCommand = addCommand(app, "render", "Play audio files through a model", choice);
    auto& inspectCommand =
        addCommand(app, "inspect", "Show a model's knobs and latency, and where that comes from", choice);
    auto& benchCommand = addCommand(app, "bench", "Measure a model's speed on one thread", choice);
    auto& verifyCommand = addCommand(app, "verify", "Check that a model streams exactly as it runs offline", choice);
    addRenderOptions(renderCommand, renderOptions);
    addInspectOptions(inspectCommand, inspectOptions);
    addBenchOptions(benchCommand, benchOptions, choice.load.pulse);
    verifyCommand.add_flag("--json", verifyOptions.json, "Print JSON");
    app.footer("'tactus SUBCOMMAND --help' lists its options. To hear something:\n"
               "  tactus render factory:overdrive factory:demo out.wav\n\n"
               "Exit status: 0; 1 for a model or file that cannot be used; 2 for wrong usage.");

    const auto wrongUsage = [&](const std::exception& error) {
        const auto commands = app.get_subcommands();
        complain(error.what());
        complain("try 'tactus " + (commands.empty() ? "" : commands[0]->get_name() + " ") + "--help'");
        return 2;
    };
    try {
        app.parse(argumentCount, arguments);
        if (renderCommand)
            return render(choice, renderOptions);
        if (inspectCommand)
            return inspect(choice, inspectOptions);
        if (benchCommand)
            return bench(choice, benchOptions);
        if (verifyCommand)
            return verify(choice, verifyOptions);
        std::cerr << app.help();
        return 2;
    } catch (const CLI::Success& success) {
        return app.exit(success);
    } catch (const CLI::ParseError& error) {
        return wrongUsage(error);
    } catch (const UsageError& error) {
        return wrongUsage(error);
    } catch (const formats::NeedsSidecar& error) {
        explain(error, choice.file);
    } catch (const ModelError& error) {
        complain(choice.file + ": " + error.what());
    } catch (const std::bad_alloc&) {
        complain("there is not enough memory");
    } catch (const std::exception& error) {
        complain(error.what());
    }
    return 1;
}

} // namespace
} // namespace tactus::cli

int main(int argumentCount, char** arguments) {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    const int status = tactus::cli::run(argumentCount, arguments);
    if (std::cout.flush())
        return status;
    tactus::cli::complain("cannot write to standard output");
    return 1;
}
