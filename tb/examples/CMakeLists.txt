fiber_tests(example_tests . LINK fiber_compiler fiber_under_test)
