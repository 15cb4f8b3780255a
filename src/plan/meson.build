launcher_sources += files(

)
