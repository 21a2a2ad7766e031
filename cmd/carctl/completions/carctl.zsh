#compdef carctl
# `carctl complete` lists words, and `*.ext` for the files that fit.
_carctl() {
	local -a offers patterns
	local found=1
	offers=(${(f)"$(${~words[1]} complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
	patterns=(${(M)offers:#\**})
	compset -P 1 '--*='
	compadd -- ${offers:#\**} && found=0
	if [[ $patterns == '*/' ]]; then
		_directories && found=0
	elif (( $#patterns )); then
		_files -g "(${(j:|:)patterns})(-.)" && found=0
	fi
	return found
}
if [[ $funcstack[1] == _carctl ]]; then _carctl "$@"; else compdef _carctl carctl; fi
