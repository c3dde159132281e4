fiber_tests(hw_tests . LINK fiber_hw)
