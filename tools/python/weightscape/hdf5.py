"""How h5py opens a result: without locks, which fail on some cluster file systems.

Within a process, HDF5 joins all openings of a file by one driver, and refuses any that differ about locks.
So ours go through its logging driver, which is the default one under another name when it logs nothing.
"""

import h5py


class DriverName(str):
    """A type of ours, so that a process which unpickles a Dataset imports this module."""


DRIVER = DriverName("weightscape")
h5py.register_driver(DRIVER, lambda access: access.set_fapl_log(b"", 0, 0))
