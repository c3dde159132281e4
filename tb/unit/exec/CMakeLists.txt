fiber_tests(exec_tests . LINK fiber_models fiber_random_statements)
