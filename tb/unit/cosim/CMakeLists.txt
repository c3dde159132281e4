fiber_tests(cosim_tests . LINK fiber_under_test fiber_cosim)
