fiber_tests(cli_tests . LINK fiber_under_test)
