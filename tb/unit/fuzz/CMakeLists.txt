fiber_tests(fuzz_tests . LINK fiber_fuzz)
