#include "Cli/Terminal.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace tactus::cli {
namespace {

std::mutex errorStream;
size_t progressColumns = 0;

void eraseProgress() {
    if (progressColumns > 0)
        std::cerr << '\r' + std::string(progressColumns, ' ') + '\r';
    progressColumns = 0;
}

/// The length of the control character or direction override that valid UTF-8 `text` starts with, or 0.
size_t controlBytes(std::string_view text) {
    const auto within = [&](std::string_view first, std::string_view last) {
        const auto start = text.substr(0, first.size());
        return start >= first && start <= last ? first.size() : 0;
    };
    return within({"\0", 1}, "\x1F") + within("\x7F", "\x7F") + within("\xC2\x80", "\xC2\x9F") +
           within("\xE2\x80\xA8", "\xE2\x80\xAE") + within("\xE2\x81\xA6", "\xE2\x81\xA9");
}

} // namespace

std::string printable(std::string_view text) {
    using Json = nlohmann::json;
    const auto valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
    std::string result;
    for (size_t at = 0; at < valid.size();) {
        const auto control = controlBytes(std::string_view(valid).substr(at));
        result += control == 0 ? valid[at] : valid[at] == '\n' || valid[at] == '\t' ? ' ' : '?';
        at += std::max<size_t>(control, 1);
    }
    return result;
}

std::string fixed(double value, int decimals) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(decimals) << value;
    return text.str();
}

std::string number(double value) {
    std::ostringstream text;
    text << std::setprecision(7) << value;
    return text.str();
}

std::optional<double> parseNumber(const std::string& text) {
    std::istringstream stream(text);
    double value = 0;
    return stream >> value && stream.eof() && std::isfinite(static_cast<float>(value)) ? std::optional(value)
                                                                                       : std::nullopt;
}

std::string padded(std::string text, size_t columns) {
    text.resize(std::max(columns, text.size() + 1), ' ');
    return text;
}

std::string lowerCase(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return text;
}

std::filesystem::path pathOf(std::string_view utf8) {
    return std::u8string(utf8.begin(), utf8.end());
}

std::string textOf(const std::filesystem::path& path) {
    const auto text = path.u8string();
    return {text.begin(), text.end()};
}

void printFact(const std::string& label, std::string_view value) {
    std::cout << padded(label, 18) << printable(value) << '\n';
}

void complain(std::string_view message) {
    const std::lock_guard lock(errorStream);
    eraseProgress();
    std::cerr << "tactus: " + printable(message) + '\n';
}

void showProgress(double fraction, std::string_view label) {
    using Clock = std::chrono::steady_clock;
    static const bool visible = isTerminal(2);
    static Clock::time_point nextDraw;
    const std::lock_guard lock(errorStream);
    if (!visible || Clock::now() < nextDraw)
        return;
    nextDraw = Clock::now() + std::chrono::milliseconds(100);

    constexpr size_t width = 30;
    fraction = std::clamp(fraction, 0.0, 1.0);
    auto bar = std::string(static_cast<size_t>(fraction * width), '#');
    bar.resize(width, '-');
    auto line = "[" + bar + "] " + fixed(100 * fraction, 0) + "% " + printable(label);
    progressColumns = std::max(progressColumns, line.size());
    line.resize(progressColumns, ' ');
    std::cerr << '\r' + line;
}

void hideProgress() {
    const std::lock_guard lock(errorStream);
    eraseProgress();
}

bool isTerminal(int descriptor) {
    return isatty(descriptor) != 0;
}

} // namespace tactus::cli
