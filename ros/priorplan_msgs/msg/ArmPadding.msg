# The distance that a link, and whatever it holds, keeps from obstacles.

string link_name
float64 padding                  # m
