# Only a wheel has the Python package. As pure code it leaves the wheel fit for any Python 3.
import('python').find_installation().install_sources(
    'cudaaudit/__init__.py',
    'cudaaudit/__main__.py',
    'cudaaudit/_attaching.py',
    'cudaaudit/_command.py',
    'cudaaudit/_results.py',
    'cudaaudit/_tables.py',
    'cudaaudit/py.typed',
    subdir: 'cudaaudit',
    pure: true,
)
