AC_INIT([two-libraries], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_FC
LT_INIT([disable-static])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
