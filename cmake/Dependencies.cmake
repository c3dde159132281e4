find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(hwy REQUIRED libhwy)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

# Debian builds SystemC as C++17, and the library checks at link time that its users agree.
set(FIBER_SYSTEMC_DEFINITION SC_CPLUSPLUS=201703L)
set_property(TARGET PkgConfig::systemc APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS ${FIBER_SYSTEMC_DEFINITION})
