tactus_add_module(impulse SOURCES Impulse.cpp Plan.cpp USES runtime
                  PRIVATE tactus_dsp tactus_graph tactus_pulse tactus_dep_eigen)
