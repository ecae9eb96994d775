#pragma once

#include "Plugin/SavedState.h"
#include "library/Load.h"

/// From the disk to what a project stores, and from that to what the engine plays. Paths are UTF-8.
/// Failures throw std::runtime_error, in words for the user.
namespace tactus::plugin {

/// A model as it plays, with all that is needed to open it again.
struct OpenModel : library::LoadedModel {
    std::shared_ptr<const ModelSource> source;
    ModelSettings settings;
    double size = 1;
};

std::shared_ptr<const ModelSource> readModelSource(const std::string& path);
std::shared_ptr<const ModelSource> factoryModelSource(int index);
std::shared_ptr<const CabinetSource> readCabinetSource(const std::string& path);

/// In hundredths, so that a slow sweep does not open the model again for every block.
double steppedSize(float size);

/// Throws formats::NeedsSidecar for a spectral model that neither its files nor the settings describe.
std::shared_ptr<const OpenModel> openModel(const std::shared_ptr<const ModelSource>& source,
                                           const ModelSettings& settings, double size);

/// Whether the two would sound the same.
bool haveSameFiles(const ModelSource& a, const ModelSource& b);

bool fileExists(const std::string& path);

/// The last part of a path, which may be another system's.
std::string fileNameOf(const std::string& path);

} // namespace tactus::plugin
