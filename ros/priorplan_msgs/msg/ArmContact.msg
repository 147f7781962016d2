# Whether two bodies may touch. A body is a link, an object's id, or "<cloud>".

string first
string second                    # empty: any body for which no other entry decides
bool allowed true
