! What translated host code calls. The procedures are in runtime/src/fortran_*.cpp, with gfortran's own conventions.
!
! Whatever carries an address has `target`: without it gfortran tells the optimiser that the memory behind the address
! is neither changed nor remembered. Strings come before assumed-type dummies, to which some versions add a length.

! Copies of polymorphic objects, which gfortran makes with a procedure `copy(from, to)` that it keeps for each type.
! The rest is private, as gfortran's own names for `class(*)` would clash with those of the user's modules.
module cuf2cu_objects
  use, intrinsic :: iso_c_binding, only: cuf2cu_c_funptr => c_funptr
  implicit none
  private
  public :: cuf2cu_replace_copy, cuf2cu_initialise, cuf2cu_copy_on_host, cuf2cu_exchange

  interface
    ! Puts ours in its place, for the dynamic type of `sample`, which is not read.
    subroutine cuf2cu_replace_copy(sample, copy)
      import :: cuf2cu_c_funptr
      class(*), intent(in), target :: sample
      type(cuf2cu_c_funptr), value :: copy
    end subroutine
    ! Makes raw memory a new object with no component allocated, unless it is `from`.
    subroutine cuf2cu_initialise(to, from)
      class(*), intent(inout), target :: to
      class(*), intent(in), target :: from
    end subroutine
    ! Calls the procedure that was replaced.
    subroutine cuf2cu_copy_on_host(to, from)
      class(*), intent(inout), target :: to
      class(*), intent(in), target :: from
    end subroutine
    ! Trades the bytes of `count` adjacent objects of one dynamic type, unless they are strings of two lengths.
    pure subroutine cuf2cu_exchange(one, other, count, is_done)
      class(*), intent(inout), target :: one, other
      integer(8), intent(in) :: count
      logical(4), intent(out) :: is_done
    end subroutine
  end interface
end module cuf2cu_objects

module cuf2cu_runtime
  use cuf2cu_objects
  use, intrinsic :: iso_c_binding, only: cuf2cu_c_ptr => c_ptr, cuf2cu_c_funptr => c_funptr, &
    cuf2cu_c_f_pointer => c_f_pointer, cuf2cu_c_funloc => c_funloc, cuf2cu_null_ptr => c_null_ptr, &
    cuf2cu_int64 => c_int64_t
  implicit none

  ! cuf::Space
  integer(8), parameter :: cuf2cu_host = 0, cuf2cu_device = 1, cuf2cu_managed = 2, cuf2cu_pinned = 3
  ! cuf::Reduction
  integer(8), parameter :: cuf2cu_find_sum = 0, cuf2cu_find_product = 1, cuf2cu_find_maxval = 2, &
    cuf2cu_find_minval = 3, cuf2cu_find_maxloc = 4, cuf2cu_find_minloc = 5
  ! A `*` between chevrons.
  integer(8), parameter :: cuf2cu_star = ibset(0_8, 63)

  ! cuf::Descriptor
  type, bind(c) :: cuf2cu_descriptor
    type(cuf2cu_c_ptr) :: base
    integer(cuf2cu_int64) :: element_size, rank, dim(3, 15)
  end type

  ! cuf::fortran::Data
  type :: cuf2cu_data
    type(cuf2cu_descriptor) :: descriptor
    integer(4) :: category, space
  end type

  ! cuf::fortran::PackedArgument
  type :: cuf2cu_loan
    type(cuf2cu_c_ptr) :: address
    integer(8) :: count, extents(15)
    type(cuf2cu_data) :: original
  end type

  ! cuf::Launch
  type, bind(c) :: cuf2cu_config
    integer(cuf2cu_int64) :: grid(3), block(3), shared_bytes
    type(cuf2cu_c_ptr) :: stream, site
  end type

  ! Stands in for real(2), which gfortran lacks. With bind(c), `select type` could not name it.
  type :: cuf2cu_half
    integer(2) :: bits
  end type

  ! The address of the descriptor of an allocatable or pointer array: gfortran hands an assumed-shape dummy the original.
  ! For a scalar, or a type that no assumed-type dummy takes, generated code declares cuf2cu_typed_slot itself.
  interface cuf2cu_slot
    pure integer(8) function cuf2cu_slot_1(array)
      type(*), intent(in), target :: array(:)
    end function
    pure integer(8) function cuf2cu_slot_2(array)
      type(*), intent(in), target :: array(:,:)
    end function
    pure integer(8) function cuf2cu_slot_3(array)
      type(*), intent(in), target :: array(:,:,:)
    end function
    pure integer(8) function cuf2cu_slot_4(array)
      type(*), intent(in), target :: array(:,:,:,:)
    end function
    pure integer(8) function cuf2cu_slot_5(array)
      type(*), intent(in), target :: array(:,:,:,:,:)
    end function
    pure integer(8) function cuf2cu_slot_6(array)
      type(*), intent(in), target :: array(:,:,:,:,:,:)
    end function
    pure integer(8) function cuf2cu_slot_7(array)
      type(*), intent(in), target :: array(:,:,:,:,:,:,:)
    end function
  end interface

  ! Describing data. None of these reads it.
  ! A derived type before `function`, then a `type(*)` dummy, makes gfortran 8 write a module that it cannot read.
  interface
    ! Lower bounds are 1 unless given. A scalar comes with its category, which gfortran 8 may lose.
    pure function cuf2cu_view(data, space, lower, category) result(view)
      import :: cuf2cu_data
      type(cuf2cu_data) :: view
      type(*), intent(in), target, optional :: data(..)
      integer(8), intent(in), optional :: space, lower(*), category
    end function
    ! The elements of a pointer may lie further apart than their size says.
    pure function cuf2cu_pointer_view(data, space, lower) result(view)
      import :: cuf2cu_data
      type(cuf2cu_data) :: view
      type(*), intent(in), target, optional :: data(..)
      integer(8), intent(in), optional :: space, lower(*)
    end function
    ! From the address of the first element, then that of its neighbour along each dimension.
    pure type(cuf2cu_data) function cuf2cu_spaced_view(addresses, extents, bits, category, space, lower)
      import :: cuf2cu_data
      integer(8), intent(in), target :: addresses(:), extents(*), bits, category
      integer(8), intent(in), optional :: space, lower(*)
    end function
    ! The first bits of each element: what a polymorphic array has of its declared type.
    pure type(cuf2cu_data) function cuf2cu_leading_part(data, bits)
      import :: cuf2cu_data
      type(cuf2cu_data), intent(in), target :: data
      integer(8), intent(in) :: bits
    end function
    ! Zero for what is absent or not allocated.
    pure integer(8) function cuf2cu_address(data)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: data
      type(*), intent(in), target, optional :: data(*)
    end function
    ! The address of the first element.
    pure integer(8) function cuf2cu_start(data)
      import :: cuf2cu_data
      type(cuf2cu_data), intent(in), target :: data
    end function
    ! The c_ptr inside a c_devptr.
    function cuf2cu_unwrap(pointer) result(inner)
      import :: cuf2cu_c_ptr
      type(cuf2cu_c_ptr) :: inner
      type(*), intent(in), target :: pointer
    end function
    ! With no data, describes an array that is not allocated.
    subroutine cuf2cu_publish(descriptor, data)
      import :: cuf2cu_data, cuf2cu_descriptor
      type(cuf2cu_descriptor), intent(out), target, optional :: descriptor
      type(cuf2cu_data), intent(in), target, optional :: data
    end subroutine
  end interface

  ! Storage. `slot` is of a variable that gfortran has allocated, and `bits` the size of one of its elements.
  ! The pure twins are for pure procedures alone: gfortran may drop a call to a function that calls nothing impure.
  interface
    ! Swaps its memory for new memory with these bounds: lower and upper, for each dimension.
    subroutine cuf2cu_place(name, site, slot, space, bits, bounds, errmsg, stat, pinned)
      character(*), intent(in) :: name, site
      integer(8), intent(in), target :: slot, space, bits, bounds(:)
      character(*), intent(inout), optional :: errmsg
      type(*), intent(inout), optional :: stat(..), pinned(..)
    end subroutine
    pure subroutine cuf2cu_pure_place(name, site, slot, space, bits, bounds, errmsg, stat, pinned)
      character(*), intent(in) :: name, site
      integer(8), intent(in), target :: slot, space, bits, bounds(:)
      character(*), intent(inout), optional :: errmsg
      type(*), intent(inout), optional :: stat(..), pinned(..)
    end subroutine
    ! Moves its values into that space, unless they are there.
    subroutine cuf2cu_adopt(name, site, slot, space, bits, rank, errmsg, stat, pinned)
      character(*), intent(in) :: name, site
      integer(8), intent(in), target :: slot, space, bits, rank
      character(*), intent(inout), optional :: errmsg
      type(*), intent(inout), optional :: stat(..), pinned(..)
    end subroutine
    pure subroutine cuf2cu_pure_adopt(name, site, slot, space, bits, rank, errmsg, stat, pinned)
      character(*), intent(in) :: name, site
      integer(8), intent(in), target :: slot, space, bits, rank
      character(*), intent(inout), optional :: errmsg
      type(*), intent(inout), optional :: stat(..), pinned(..)
    end subroutine
    ! Makes an unallocated variable a second owner of the memory of another.
    subroutine cuf2cu_share(slot, owner, rank)
      integer(8), intent(in), target :: slot, owner, rank
    end subroutine
    ! c_f_pointer for an allocatable, which will not free the memory.
    subroutine cuf2cu_overlay(slot, address, bits, extents)
      import :: cuf2cu_c_ptr
      integer(8), intent(in), target :: slot, bits, extents(:)
      type(cuf2cu_c_ptr), intent(in), target :: address
    end subroutine
    ! Whether a fixed-size variable still lacks its memory. If so, other threads wait until cuf2cu_release.
    logical(4) function cuf2cu_claim(address)
      integer(8), intent(in) :: address
    end function
    ! The same for a module variable, which must point at the current GPU's copy. `home` is saved, and starts as zero.
    logical(4) function cuf2cu_claim_module(home, address, space)
      integer(8), intent(inout) :: home
      integer(8), intent(in) :: address, space
    end function
    ! Points a claimed module variable at that copy. Values that it held on the host start each copy.
    subroutine cuf2cu_settle(name, site, home, slot, space, bits, bounds)
      character(*), intent(in) :: name, site
      integer(8), intent(inout) :: home
      integer(8), intent(in), target :: slot, space, bits, bounds(:)
    end subroutine
    subroutine cuf2cu_release()
    end subroutine
    ! Between these two, no other thread points a module variable at its own GPU's copy.
    pure subroutine cuf2cu_hold()
    end subroutine
    pure subroutine cuf2cu_let_go()
    end subroutine
    ! The statement takes a module variable's address from its descriptor, which no other GPU's thread may then move.
    pure subroutine cuf2cu_use_directly(site, accessor)
      import :: cuf2cu_c_funptr
      character(*), intent(in) :: site
      type(cuf2cu_c_funptr), value :: accessor
    end subroutine
    ! Lets a pure procedure call the accessor of a module variable.
    pure subroutine cuf2cu_reach(accessor)
      import :: cuf2cu_c_funptr
      type(cuf2cu_c_funptr), value :: accessor
    end subroutine
  end interface

  ! Transfers.
  interface
    ! `to = from`, or `to = value` for a host expression, with conversion. With a slot, `to` takes the source's shape.
    ! `lower` has the lower bounds of `value`, if it is a whole array.
    subroutine cuf2cu_assign(name, site, to, from, value, slot, lower)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      type(cuf2cu_data), intent(in), target :: to
      type(cuf2cu_data), intent(in), target, optional :: from
      type(*), intent(in), optional :: value(..)
      integer(8), intent(in), target, optional :: slot
      integer(8), intent(in), optional :: lower(*)
    end subroutine
    pure subroutine cuf2cu_pure_assign(name, site, to, from, value, slot, lower)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      type(cuf2cu_data), intent(in), target :: to
      type(cuf2cu_data), intent(in), target, optional :: from
      type(*), intent(in), optional :: value(..)
      integer(8), intent(in), target, optional :: slot
      integer(8), intent(in), optional :: lower(*)
    end subroutine
    ! `where (named) to = from`, from a contiguous host array of the same type.
    subroutine cuf2cu_scatter(name, site, to, from, named)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      type(cuf2cu_data), intent(in), target :: to, from
      logical(1), intent(in) :: named(*)
    end subroutine
    pure subroutine cuf2cu_pure_scatter(name, site, to, from, named)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      type(cuf2cu_data), intent(in), target :: to, from
      logical(1), intent(in) :: named(*)
    end subroutine
    ! The elements, on the host.
    pure function cuf2cu_fetch(name, site, data) result(bytes)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      type(cuf2cu_data), intent(in), target :: data
      integer(1), allocatable :: bytes(:)
    end function
    ! The result of a reduction on the GPU. `kind` is that of a location.
    pure function cuf2cu_reduce(name, site, operation, array, kind, dim, mask, mask_space, back, stream) result(bytes)
      import :: cuf2cu_data
      character(*), intent(in) :: name, site
      integer(8), intent(in) :: operation
      type(cuf2cu_data), intent(in), target :: array
      integer(8), intent(in), optional :: kind, mask_space
      type(*), intent(in), optional :: dim(..), mask(..), back(..), stream(..)
      integer(1), allocatable :: bytes(:)
    end function
    ! Contiguous memory that holds the data during a call: its own, or with `packs` a copy in the same space if need be.
    ! With `uploads` it is a copy of host data: in managed memory if the view names that, and else on the device.
    subroutine cuf2cu_borrow(name, site, loan, data, packs, uploads)
      import :: cuf2cu_data, cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(out), target :: loan
      type(cuf2cu_data), intent(in), target :: data
      logical(4), intent(in) :: packs, uploads
    end subroutine
    subroutine cuf2cu_require_unpacked(name, site, loan)
      import :: cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(in), target :: loan
    end subroutine
    subroutine cuf2cu_give_back(name, site, loan, changed)
      import :: cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(in), target :: loan
      logical(4), intent(in) :: changed
    end subroutine
    pure subroutine cuf2cu_pure_borrow(name, site, loan, data, packs, uploads)
      import :: cuf2cu_data, cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(out), target :: loan
      type(cuf2cu_data), intent(in), target :: data
      logical(4), intent(in) :: packs, uploads
    end subroutine
    pure subroutine cuf2cu_pure_require_unpacked(name, site, loan)
      import :: cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(in), target :: loan
    end subroutine
    pure subroutine cuf2cu_pure_give_back(name, site, loan, changed)
      import :: cuf2cu_loan
      character(*), intent(in) :: name, site
      type(cuf2cu_loan), intent(in), target :: loan
      logical(4), intent(in) :: changed
    end subroutine
    elemental real(4) function cuf2cu_widen(half)
      import :: cuf2cu_half
      type(cuf2cu_half), intent(in) :: half
    end function
    elemental type(cuf2cu_half) function cuf2cu_narrow(value)
      import :: cuf2cu_half
      real(8), intent(in) :: value
    end function
  end interface

  interface
    subroutine cuf2cu_cannot_copy(name, site, reason)
      character(*), intent(in) :: name, site, reason
    end subroutine
  end interface

  ! Steps that go before a statement, to order it with the GPU's work.
  interface
    ! Waits as a transfer does, for a statement that the host carries out on managed memory.
    pure subroutine cuf2cu_wait(site)
      character(*), intent(in) :: site
    end subroutine
    ! The statement reads a volatile variable, which work that is still queued on the CPU back end may set.
    pure subroutine cuf2cu_poll()
    end subroutine
    ! The statement takes the address of a module's `constant` variable.
    pure subroutine cuf2cu_expose(accessor)
      import :: cuf2cu_c_funptr
      type(cuf2cu_c_funptr), value :: accessor
    end subroutine
    ! The statement is a `move_alloc` of numbers in GPU memory.
    pure subroutine cuf2cu_note_move()
    end subroutine
    ! The statement fetches the last error, and nothing reads what it gets.
    subroutine cuf2cu_drop_last_error(site)
      character(*), intent(in) :: site
    end subroutine
  end interface

  ! Launches. `site` is a constant that ends in a NUL. An extent is an integer, a dim3 or an array of integers.
  interface
    pure type(cuf2cu_config) function cuf2cu_chevrons(site, grid, block, bytes, stream)
      import :: cuf2cu_config
      character(*), intent(in), target :: site
      type(*), intent(in) :: grid(..), block(..)
      type(*), intent(in), optional :: bytes(..), stream(..)
    end function
    ! Of a loop: an absent extent is a lone `*`, and an absent stream is this thread's default one.
    pure type(cuf2cu_config) function cuf2cu_loop_chevrons(site, grid, block, bytes, stream)
      import :: cuf2cu_config
      character(*), intent(in), target :: site
      type(*), intent(in), optional :: grid(..), block(..), bytes(..), stream(..)
    end function
    ! The host copy of a host,device procedure has reached code that only the GPU can run.
    pure subroutine cuf2cu_device_only(name, site)
      character(*), intent(in) :: name, site
    end subroutine
  end interface

  ! The decimal digits of a value, for a format such as `<n>f8.2`.
  interface
    pure character(20) function cuf2cu_digits(value)
      type(*), intent(in) :: value(..)
    end function
  end interface
end module cuf2cu_runtime
