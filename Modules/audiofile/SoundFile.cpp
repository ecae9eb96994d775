#include "audiofile/SoundFile.h"

#include <sndfile.h>

#include <mutex>
#include <stdexcept>

namespace tactus::audiofile {

void CloseSoundFile::operator()(SNDFILE* file) const {
    sf_close(file);
}

SoundFile openSoundFile(const std::function<SNDFILE*()>& open, const std::string& failure) {
    static std::mutex globalError; // where libsndfile keeps the cause
    const std::lock_guard lock(globalError);
    SoundFile file(open());
    if (!file)
        throw std::runtime_error(failure + ": " + sf_strerror(nullptr));
    return file;
}

} // namespace tactus::audiofile
