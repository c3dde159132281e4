fiber_tests(compiler_tests . LINK fiber_compiler fiber_hw fiber_under_test)
