#pragma once

#include <functional>
#include <memory>
#include <string>

struct sf_private_tag;

namespace tactus::audiofile {

struct CloseSoundFile {
    void operator()(sf_private_tag* file) const;
};

/// An open file of libsndfile's.
using SoundFile = std::unique_ptr<sf_private_tag, CloseSoundFile>;

/// Calls one of libsndfile's `open` functions. If that fails, throws std::runtime_error with `failure` and the cause.
SoundFile openSoundFile(const std::function<sf_private_tag*()>& open, const std::string& failure);

} // namespace tactus::audiofile
