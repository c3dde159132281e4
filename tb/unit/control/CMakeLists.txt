fiber_tests(control_tests . LINK fiber_compiler fiber_hw fiber_under_test)
