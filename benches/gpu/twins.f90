! The Fortran face of twins.cuh.
module twins
  use iso_c_binding
  implicit none
  private
  public :: twin

  interface
    subroutine pattern_twin(name, arrays, n, m) bind(C)
      import
      character(kind=c_char) :: name(*)
      integer(c_intptr_t) :: arrays(*)
      integer(c_int), value :: n, m
    end subroutine
  end interface

contains

  subroutine twin(name, arrays, n, m)
    character(*), intent(in) :: name
    integer(c_intptr_t), intent(in) :: arrays(:)
    integer, intent(in) :: n, m
    call pattern_twin(name // c_null_char, arrays, n, m)
  end subroutine
end module twins
