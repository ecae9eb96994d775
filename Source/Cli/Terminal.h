#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

/// What the command line says, and how. Any thread may call these.
namespace tactus::cli {

/// Wrong usage: exit status 2. Every other exception gives 1.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `text` without anything that a terminal would obey: line breaks and tabs become spaces, other control
/// characters and direction overrides '?', and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

/// `value` with a fixed number of decimals.
std::string fixed(double value, int decimals);
/// `value` in its shortest usual form.
std::string number(double value);
/// Nothing, unless all of `text` is a number that a float can hold.
std::optional<double> parseNumber(const std::string& text);
/// `text`, then spaces up to `columns`, and at least one.
std::string padded(std::string text, size_t columns);
/// Changes ASCII letters only.
std::string lowerCase(std::string text);

std::filesystem::path pathOf(std::string_view utf8);
std::string textOf(const std::filesystem::path& path);

/// Writes one line of a table of facts to standard output.
void printFact(const std::string& label, std::string_view value);

/// Writes one line to standard error, after the program's name.
void complain(std::string_view message);

/// Draws a bar on standard error if that is a terminal. The next message, or `hideProgress`, takes it away.
void showProgress(double fraction, std::string_view label);
void hideProgress();

bool isTerminal(int descriptor);

} // namespace tactus::cli
