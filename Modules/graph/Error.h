#pragma once

#include <stdexcept>

namespace tactus {

/// A model that cannot be used. The message names the cause, in words meant for the user.
class ModelError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace tactus
