; The installer for Windows, which scripts/release builds. It needs no administrator.
Target amd64-unicode
Name "xqrl ${VERSION}"
OutFile "${INSTALLER}"
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\xqrl"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\xqrl"

Page license
LicenseData "${FILES}/LICENSE"
Page instfiles
UninstPage uninstConfirm
UninstPage instfiles

Section
    SetOutPath "$INSTDIR"
    File /r "${FILES}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    WriteRegStr HKCU "${KEY}" DisplayName xqrl
    WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    CreateShortcut "$SMPROGRAMS\xqrl.lnk" "$INSTDIR\xqrl.exe" "serve --open"
SectionEnd

; Only what was installed, so that runs which someone saved here stay.
Section Uninstall
    Delete "$SMPROGRAMS\xqrl.lnk"
    DeleteRegKey HKCU "${KEY}"
    Delete "$INSTDIR\xqrl.exe"
    Delete "$INSTDIR\uninstall.exe"
    Delete "$INSTDIR\LICENSE"
    Delete "$INSTDIR\README*.md"
    RMDir /r "$INSTDIR\configs"
    RMDir /r "$INSTDIR\crates"
    RMDir /r "$INSTDIR\docs"
    RMDir /r "$INSTDIR\scripts"
    RMDir "$INSTDIR"
SectionEnd
