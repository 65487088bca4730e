# Functions on words and text. Nothing here knows about CUDA.

cudasep.comma := ,
cudasep.hash := \#
cudasep.tab := $(subst ,,	)
define cudasep.newline


endef

# $(call cudasep.fail,VARIABLE,PROBLEM AND CURE)
cudasep.fail = $(error cudasep.mk: $1: $2)

# $(call cudasep.set,VARIABLE,TEXT) and $(call cudasep.add,VARIABLE,WORDS) never read TEXT as Make syntax.
cudasep.set = $(eval $$1 := $$2)
cudasep.add = $(eval $$1 := $$(if $$($$1),$$($$1) )$$2)

# Throughout, $(eval $(value MACRO)) reads MACRO as a Makefile in which $1, $2... are the caller's arguments.
# Its text is expanded only once, so it needs no $$ and users' text is never parsed.

# $(call cudasep.map,FUNCTION,WORDS[,ARGUMENT]): calls FUNCTION with each word, and ARGUMENT.
cudasep.map = $(strip $(foreach cudasep.word,$2,$(call $1,$(cudasep.word),$3)))

# $(call cudasep.each,MACRO,WORDS): reads MACRO so for each word, which it sees as $1.
cudasep.each = $(if $(foreach cudasep.word,$2,$(call cudasep.each_one,$(cudasep.word),$1)),)
cudasep.each_one = $(eval $(value $2))

# $(call cudasep.gather,WHAT,NAMES): the facts cudasep.WHAT.NAME, joined.
cudasep.gather = $(foreach cudasep.word,$2,$(cudasep.$1.$(cudasep.word)))

# $(call cudasep.having,WHAT,NAMES): those NAMES for which cudasep.WHAT.NAME is not empty.
cudasep.having = $(strip $(foreach cudasep.word,$2,$(if $(cudasep.$1.$(cudasep.word)),$(cudasep.word))))

# $(call cudasep.merge,WHAT,NAMES): as gather, but of a repeated word only the last stays, as linkers need.
cudasep.merge = $(if $2,$(call cudasep.merge_two,$(cudasep.$1.$(firstword $2)), \
  $(call cudasep.merge,$1,$(wordlist 2,$(words $2),$2))))
cudasep.merge_two = $(strip $(filter-out $2,$1) $2)

# $(call cudasep.unique,WORDS): the first of each word, in order. For short lists.
cudasep.unique = $(if $(firstword $1),$(strip $(firstword $1) $(call cudasep.unique,$(filter-out $(firstword $1),$1))))

# $(call cudasep.same,TEXT,TEXT)
cudasep.same = $(and $(findstring |$1|,|$2|),$(findstring |$2|,|$1|),yes)

# $(call cudasep.found,PIECES,TEXT): those PIECES that occur in TEXT.
cudasep.found = $(strip $(foreach cudasep.piece,$1,$(findstring $(cudasep.piece),$2)))

# $(call cudasep.without,PIECES,TEXT)
cudasep.without = $(if $1,$(call cudasep.without,$(wordlist 2,$(words $1),$1),$(subst $(firstword $1),,$2)),$2)

# $(call cudasep.quote,TEXT): TEXT as one word for the shell.
cudasep.quote = '$(subst ','\'',$1)'

# $(call cudasep.shell_word,PATH): as quote, but only where it is needed, so that V=1 stays readable.
cudasep.shell_word = $(if $(word 2,$1)$(call cudasep.found,$(cudasep.special),$1),$(call cudasep.quote,$1),$1)

# Commands are put together with $(strip), which must not change the blanks inside users' quotes.
# $(call cudasep.protect,FLAGS) marks those, and $(call cudasep.restore,COMMAND) brings them back.
cudasep.two_spaces := $(subst ,,  )
cudasep.protect = $(strip $(if $(call cudasep.found,' " \ `,$1),$(subst $(cudasep.tab),<tab>,$(subst \
  $(cudasep.two_spaces), <space> ,$(subst $(cudasep.two_spaces), <space> ,$1))),$1))
cudasep.restore = $(subst <space>,,$(subst <tab>,$(cudasep.tab),$(strip $1)))

# $(call cudasep.plain_words,WORDS): those that mean the same when taken out of their line.
cudasep.plain_words = \
  $(foreach cudasep.word,$1,$(if $(call cudasep.found,$(cudasep.special),$(cudasep.word)),,$(cudasep.word)))

# What Make, the shell or nvcc would read as syntax in a file's name.
cudasep.special := \ ' " ` $$ % : ; = * ? [ ] ( ) { } < > | & , $(cudasep.hash)
cudasep.digits := 0 1 2 3 4 5 6 7 8 9
cudasep.number_patterns := $(addsuffix %,$(cudasep.digits))
cudasep.identifier_characters := _ $(cudasep.digits) a b c d e f g h i j k l m n o p q r s t u v w x y z \
  A B C D E F G H I J K L M N O P Q R S T U V W X Y Z
