ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
source: Where the templates are. Inline, FileSystem or Environment.
inline: The templates, for the source Inline.
template: The template's text.
templates: Several templates, which are joined with --- between them.
fileSystem: The templates, for the source FileSystem.
dirPath: A folder under the server's --source-dir, or an oci:// reference.
environment: The template, for the source Environment.
key: The key in the environment that holds its text.
delims: Other delimiters for actions. Both must be set.
left: What stands for two opening braces.
right: What stands for two closing braces.
options: Go's template options, such as missingkey=error.
