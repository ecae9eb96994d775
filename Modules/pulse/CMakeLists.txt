tactus_add_module(pulse
    SOURCES Pulse.cpp Streamable.cpp Timing.cpp
            rewrite/Convolutions.cpp rewrite/Crops.cpp rewrite/Ends.cpp rewrite/Fourier.cpp rewrite/LongKernels.cpp
            rewrite/Lower.cpp rewrite/Rewrite.cpp rewrite/Simplify.cpp rewrite/Streamline.cpp
            translate/ControlFlow.cpp translate/Fusion.cpp translate/Linear.cpp translate/Translator.cpp
            emit/Edges.cpp emit/Indexing.cpp emit/Maps.cpp emit/Moves.cpp emit/ProductLanes.cpp emit/ProductLinking.cpp
            emit/Products.cpp emit/Recurrences.cpp
            program/Batching.cpp program/Linker.cpp program/Placement.cpp program/Program.cpp program/Schedule.cpp
            program/View.cpp
    USES graph runtime
    PRIVATE tactus_offline)
