# Functions on words and text.

cudasep.hash := \#
define cudasep.newline


endef

# What Make, the shell or nvcc would read as syntax in a file's name.
cudasep.special := \ ' " ` $$ % : ; = * ? [ ] ( ) { } < > | & , $(cudasep.hash)

# $(call cudasep.fail,VARIABLE,PROBLEM AND CURE)
cudasep.fail = $(error cudasep.mk: $1: $(strip $2))

# $(call cudasep.set,VARIABLE,TEXT) never reads TEXT as Make syntax.
cudasep.set = $(eval $$1 := $$2)

# $(call cudasep.map,FUNCTION,WORDS[,ARGUMENT]): calls FUNCTION with each word, and ARGUMENT.
cudasep.map = $(foreach cudasep.word,$2,$(call $1,$(cudasep.word),$3))

# $(call cudasep.found,PIECES,TEXT): those PIECES that occur in TEXT.
cudasep.found = $(strip $(foreach cudasep.piece,$1,$(findstring $(cudasep.piece),$2)))

# $(call cudasep.quote,TEXT): TEXT as one word for the shell. shell_word quotes only where it must.
cudasep.quote = '$(subst ','\'',$1)'
cudasep.shell_word = $(if $(word 2,$1)$(call cudasep.found,$(cudasep.special),$1),$(call cudasep.quote,$1),$1)
