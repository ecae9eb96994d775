// Stands in for libjpeg, which a distribution's JUCE refers to. Tactus opens no pictures, and the library's name
// differs between distributions, so linking it would keep the plugins from loading on others.
#include <stdlib.h>

#define NEVER_CALLED(name)                                                                                             \
    void jpeg_##name(void) {                                                                                           \
        abort();                                                                                                       \
    }

NEVER_CALLED(CreateCompress)
NEVER_CALLED(CreateDecompress)
NEVER_CALLED(calc_output_dimensions)
NEVER_CALLED(destroy_compress)
NEVER_CALLED(destroy_decompress)
NEVER_CALLED(finish_compress)
NEVER_CALLED(finish_decompress)
NEVER_CALLED(read_header)
NEVER_CALLED(read_scanlines)
NEVER_CALLED(resync_to_restart)
NEVER_CALLED(set_defaults)
NEVER_CALLED(set_quality)
NEVER_CALLED(start_compress)
NEVER_CALLED(start_decompress)
NEVER_CALLED(write_scanlines)
