#include "Cli/RenderFile.h"
#include "Cli/Terminal.h"

#include <atomic>
#include <future>
#include <numeric>

namespace tactus::cli {
namespace fs = std::filesystem;
namespace {

bool namesFolder(const std::string& name) {
    std::error_code ignored;
    return name != pipeName && !name.empty() &&
           (!pathOf(name).has_filename() || fs::is_directory(pathOf(name), ignored));
}

std::vector<RenderJob> planJobs(const RenderOptions& options) {
    const std::vector inputs(options.files.begin(), options.files.end() - 1);
    const auto& output = options.files.back();
    if (output.empty())
        throw UsageError("the output's name is empty");
    if (!namesFolder(output)) {
        if (inputs.size() > 1)
            throw UsageError("several inputs need a folder to go to, and " + output +
                             " is none; end its name with / to have it made");
        if (!options.folderFormat.empty())
            throw UsageError("--format is for a folder; a single output's name gives its format");
        if (output == pipeName && isTerminal(1))
            throw UsageError("standard output is a terminal, which has no use for raw samples");
        return {{inputs[0], output, outputFormat(output, options.bits)}};
    }

    std::vector<RenderJob> jobs;
    std::map<std::string, std::string> inputOf;
    for (const auto& input : inputs) {
        if (input == pipeName)
            throw UsageError("standard input needs a file to go to, not a folder");
        const auto name = textOf(pathOf(output) / pathOf(input).stem()) + "." +
                          (options.folderFormat.empty() ? "wav" : options.folderFormat);
        if (const auto [earlier, isNew] = inputOf.emplace(name, input); !isNew)
            throw UsageError(std::string(earlier->second)
                                 .append(" and ")
                                 .append(input)
                                 .append(" would both be written to ")
                                 .append(name));
        jobs.push_back({input, name, outputFormat(name, options.bits)});
    }
    return jobs;
}

/// Compares the files themselves, so that no link or other spelling gets past.
void protectSources(const std::vector<RenderJob>& jobs, std::vector<std::string> sources) {
    for (const auto& job : jobs)
        sources.push_back(job.input == pipeName ? "/dev/stdin" : job.input);
    std::error_code ignored;
    std::multimap<uintmax_t, fs::path> bySize;
    for (const auto& source : sources)
        bySize.emplace(fs::file_size(pathOf(source), ignored), pathOf(source));

    for (const auto& job : jobs) {
        const auto output = pathOf(job.output);
        if (job.output == pipeName || !fs::is_regular_file(output, ignored))
            continue;
        for (auto [source, end] = bySize.equal_range(fs::file_size(output, ignored)); source != end; ++source)
            if (fs::equivalent(source->second, output, ignored))
                throw UsageError("writing " + job.output + " would overwrite an input");
    }
}

} // namespace

int render(const ModelChoice& choice, const RenderOptions& options) {
    const auto jobs = planJobs(options);
    protectSources(jobs, {choice.file, options.impulseResponse});
    PendingFile::cleanUpOnInterrupt();

    Rig rig(choice);
    if (!options.impulseResponse.empty()) {
        audiofile::Reader reader(options.impulseResponse, pathOf(options.impulseResponse), {});
        rig.impulseResponse = audiofile::readImpulseResponse(reader);
    }
    if (const auto& output = options.files.back(); namesFolder(output)) {
        std::error_code error;
        if (!fs::create_directories(pathOf(output), error) && error)
            throw std::runtime_error("cannot make the folder " + output + ": " + error.message());
    }

    std::vector<std::atomic<double>> fractions(jobs.size());
    std::atomic<size_t> next = 0, failures = 0;
    const auto label = jobs.size() > 1 ? "of " + std::to_string(jobs.size()) + " files" : "";
    const auto work = [&] {
        for (size_t index = next++; index < jobs.size(); index = next++) {
            try {
                renderFile(rig, options, jobs[index], [&](double fraction) {
                    fractions[index] = fraction;
                    showProgress(std::accumulate(fractions.begin(), fractions.end(), 0.0) /
                                     static_cast<double>(jobs.size()),
                                 label);
                });
            } catch (const std::exception& error) {
                complain(error.what());
                ++failures;
            }
            fractions[index] = 1;
        }
    };
    std::vector<std::future<void>> others(std::min<size_t>(options.jobs, jobs.size()) - 1);
    for (auto& other : others)
        other = std::async(std::launch::async, work);
    work();
    others.clear();

    hideProgress();
    if (failures > 0 && jobs.size() > 1)
        complain(std::to_string(failures) + " of " + std::to_string(jobs.size()) + " files failed");
    return failures > 0 ? 1 : 0;
}

} // namespace tactus::cli
