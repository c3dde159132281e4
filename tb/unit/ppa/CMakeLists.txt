fiber_tests(ppa_tests . LINK fiber_ppa)
