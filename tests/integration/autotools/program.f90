program main
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function run_a() bind(c)
      import
    end function
    integer(c_int) function run_b() bind(c)
      import
    end function
  end interface
  integer :: first, second
  first = run_a()
  second = run_b()
  print '(i0, 1x, i0, 1x, i0)', first, second, run_a()
end program
