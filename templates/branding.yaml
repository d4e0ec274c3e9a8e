# Copy this file into the folder that the config's `templates` names, and fill in what you want.
organisation: # printed above the title of every report and of the index
logo: # a PNG, JPEG or SVG file in the same folder
notice: # a line below the title, such as "For research use only"
footer: # a line at the foot of every page
