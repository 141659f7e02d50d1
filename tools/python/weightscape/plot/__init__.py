"""The figures behind `weightscape plot`."""
