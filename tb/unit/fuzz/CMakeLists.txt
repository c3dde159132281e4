fiber_tests(fuzz_tests . LINK fiber_fuzz fiber_fuzz_readers)
