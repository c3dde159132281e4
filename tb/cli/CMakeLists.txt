fiber_tests(cli_tests . LINK fiber_report fiber_under_test)
