fiber_tests(silicon_tests . LINK fiber_under_test)
