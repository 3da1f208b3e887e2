"""Games and scripted players that the tests run."""
