name: reject_option
