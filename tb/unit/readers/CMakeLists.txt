fiber_tests(reader_tests . LINK fiber_import fiber_models fiber_toolchain)
