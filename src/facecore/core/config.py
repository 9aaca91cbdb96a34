"""What the library is running on."""

from facecore._kernels.runtime import dispatch
from facecore._kernels.runtime.blas_threads import blas_libraries
from facecore.core.threads import get_num_threads


def show_config() -> None:
    """Print the instruction set, the BLAS and the thread count in use.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.show_config()  # doctest: +ELLIPSIS
    instruction set  ...
    """
    names = (
        f"{each.internal_api} {each.version} {getattr(each, 'architecture', '')}".strip()
        for each in blas_libraries()
    )
    print(f"instruction set  {dispatch.get_level()}")
    print(f"  can run        {', '.join(dispatch.supported_levels())}")
    print(f"  compiled       {', '.join(dispatch.compiled_levels())}")
    print(f"BLAS             {', '.join(sorted(names)) or 'the system library'}")
    print(f"threads          {get_num_threads()}")
